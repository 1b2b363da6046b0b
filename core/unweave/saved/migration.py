"""Bringing the manifest of an earlier format up to the present one."""

from typing import Any

from ..errors import InputError
from .contents import FORMAT


def migrate(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["format"] > FORMAT:
        raise InputError(
            f"This run was saved by a newer version of Unweave, in format "
            f"{manifest['format']!r:.20}, and this version reads formats up to {FORMAT}. Upgrade "
            "Unweave to open it.",
            "file",
        )
    return _from_1(manifest) if manifest["format"] == 1 else manifest


def _from_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has no separator, and only built-in stages, which know their own roles."""
    if scores := manifest["scores"]:
        figures = {name: values for name, values in scores.items() if name != "match"}
        scores = {"figures": figures, "match": scores["match"]}
    return manifest | {"scores": scores, "roles": (), "separator": None}
