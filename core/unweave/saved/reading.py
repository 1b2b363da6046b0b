"""Loading a saved run."""

import io
import json
import os
import zipfile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .. import limits
from ..alignment.record import Alignment
from ..audio import Source
from ..errors import InputError
from ..metrics import Scores
from ..recipes import Recipe
from ..results import Details, Result, Step
from ..scenes import Scene
from .archive import Archive
from .contents import (
    ALIGNMENT_ARRAYS,
    APPLICATION,
    FORMAT,
    SUFFIX,
    Manifest,
    SavedRun,
    StepRecord,
    check_contents,
)

_FOREIGN = f"This is not a saved run, or only a part of one. Choose a complete {SUFFIX} file."
_DAMAGED = "The saved run is damaged. Copy or save it again."


def load(file: Source, max_bytes: int | None = None) -> SavedRun:
    """Reopen what `save` wrote, from a path, bytes or a binary file object.

    `max_bytes` replaces the limit on the unpacked size. Raises `InputError`.

    >>> scene, result, name, settings = load("take.unweave")
    """
    limit = limits.MAX_SAVED_BYTES if max_bytes is None else max_bytes
    if not isinstance(file, str | os.PathLike):
        return _load(io.BytesIO(file) if isinstance(file, bytes) else file, limit)
    try:
        with Path(file).open("rb") as opened:
            return _load(opened, limit)
    except OSError as error:
        raise InputError(
            f"'{file}' cannot be opened: {error.strerror or error}. Choose a {SUFFIX} file.", "file"
        ) from error


def _load(file: BinaryIO, limit: int) -> SavedRun:
    try:
        archive = Archive(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(_FOREIGN, "file") from error
    try:
        manifest = _manifest(archive)
        _check_size(archive.size, limit)
        return _assemble(archive, manifest)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zip, zlib, JSON, WAV and .npy each have errors of their own
        raise InputError(_DAMAGED, "file") from error


def _manifest(archive: Archive) -> Manifest:
    data = json.loads(archive.text("run.json")) if "run.json" in archive else None
    if not isinstance(data, dict) or data.get("application") != APPLICATION:
        raise InputError(_FOREIGN, "file")
    if data["format"] > FORMAT:
        raise InputError(
            f"This run was saved by a newer version of Unweave, in format {data['format']!r:.20}, "
            f"and this version reads format {FORMAT}. Upgrade Unweave to open it.",
            "file",
        )
    manifest = Manifest.model_validate(data)
    if not all(member in archive for member in manifest.arrays):
        raise InputError(_DAMAGED, "file")
    return manifest


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"The saved run unpacks to {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} "
            "MB. Unzip it to get at its audio, or save a shorter run.",
            "file",
        )


def _assemble(archive: Archive, manifest: Manifest) -> SavedRun:
    try:
        recipe = Recipe.from_json(archive.text("recipe.json"))
        scene, result = _scene(archive, manifest), _result(archive, manifest, recipe)
        check_contents(scene, result)
    except InputError as error:
        raise InputError(
            f"The saved run is damaged, or needs a newer version of Unweave. {error}", "file"
        ) from error
    return SavedRun(scene, result, manifest.name, manifest.settings)


def _scene(archive: Archive, manifest: Manifest) -> Scene:
    return Scene(
        mixture=archive.array("scene/mixture"),
        references=archive.stack("scene/source"),
        impulse_responses=archive.stack("scene/impulse_response"),
        **dict(manifest.scene),
    )


def _result(archive: Archive, manifest: Manifest, recipe: Recipe) -> Result:
    images, early = archive.stack("result/source"), archive.stack("result/early")
    if images is None:
        raise InputError("It holds no sources.")
    details, scores = _details(archive, manifest), manifest.scores
    return Result(
        images=images,
        rate=manifest.scene.rate,
        recipe=recipe,
        seed=manifest.seed,
        steps=tuple(map(_step, manifest.steps)),
        scores=Scores(**{key: np.array(values) for key, values in scores}) if scores else None,
        mixture_sdr=_array(manifest.mixture_sdr),
        notices=manifest.notices,
        seconds=manifest.seconds,
        make_early=lambda: early,
        make_details=lambda: details,
    )


def _step(record: StepRecord) -> Step:
    return Step(**record.model_dump(exclude={"sdr"}), sdr=_array(record.sdr))


def _array(values: list[float] | None) -> np.ndarray | None:
    return None if values is None else np.array(values)


def _details(archive: Archive, manifest: Manifest) -> Details:
    stages = enumerate(manifest.alignment_stages, start=1)
    return Details(
        alignments=tuple(_alignment(archive, f"alignment_{n}", stage) for n, stage in stages),
        frequencies=archive.optional("model/frequencies"),
        lags=manifest.lags,
        covariances=archive.optional("model/covariances"),
    )


def _alignment(archive: Archive, folder: str, stage_index: int) -> Alignment:
    arrays = {key: archive.array(f"{folder}/{key}") for key in ALIGNMENT_ARRAYS if key != "truth"}
    return Alignment(stage_index=stage_index, truth=archive.optional(f"{folder}/truth"), **arrays)
