"""The kinds of stage that files and links may name. A name is looked up, and never imported."""

import hashlib
import sys
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from types import CodeType
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from .stage import Stage

GROUP = "unweave.stages"  # of the entry points, and the module that defines the built-in stages

_kinds: dict[str, type["Stage"]] = {}


def register(stage: type["Stage"]) -> None:
    """A class takes the place of its earlier self, as when a notebook's cell runs again."""
    if not is_built_in(stage):
        import_module(GROUP)
    taken = _kinds.get(stage.kind, stage)
    in_script = getattr(sys.modules.get(taken.__module__), "__spec__", None) is None
    if taken.__name__ != stage.__name__ or not (in_script or taken.__module__ == stage.__module__):
        raise TypeError(
            f"The kind {stage.kind!r} belongs to {taken.__module__}.{taken.__name__}. Give "
            f"{stage.__name__} another."
        )
    _kinds[stage.kind] = stage


def is_built_in(stage: type["Stage"]) -> bool:
    return stage.__module__.startswith("unweave.")


def kinds() -> dict[str, type["Stage"]]:
    """Every stage's class by its kind: built in, installed, or defined in this process."""
    import_module(GROUP)
    _load_packages()
    return dict(_kinds)


def find(kind: object) -> type["Stage"] | None:
    return (_kinds.get(kind) or kinds().get(kind)) if isinstance(kind, str) else None


def parse(fields: Any) -> "Stage":
    """The stage that a JSON object describes."""
    kind = fields.get("kind") if isinstance(fields, Mapping) else None
    if stage := find(kind):
        return stage(**fields)
    remedy = f'Set "kind" to one of: {", ".join(kinds())}'
    if kind is None:
        raise InputError(f"it has no kind. {remedy}.", "stages")
    raise InputError(
        f"there is no kind {kind!r:.40}. {remedy}; or install the package that defines it.",
        "stages",
    )


def code_digest(stage: type["Stage"]) -> str:
    """Changes with the methods of someone's own stage. It is empty for a built-in one."""
    own = [each for each in stage.__mro__ if hasattr(each, "role") and not is_built_in(each)]
    members = (getattr(member, "fget", member) for each in own for member in vars(each).values())
    parts = [part for each in members for part in _code(getattr(each, "__code__", None))]
    return hashlib.sha256(repr(parts).encode()).hexdigest() if own else ""


def _code(code: object) -> Iterator[object]:
    if isinstance(code, CodeType):
        yield code.co_code, code.co_names
        for constant in code.co_consts:
            yield from _code(constant)
    elif code is not None:
        yield sorted(map(repr, code)) if isinstance(code, frozenset) else code


@cache
def _load_packages() -> None:
    for entry in entry_points(group=GROUP):
        try:
            entry.load()
        except Exception as error:  # one broken package must not stop the others
            warnings.warn(f"The stages of {entry.value} cannot be loaded: {error!r}", stacklevel=2)
