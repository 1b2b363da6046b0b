"""Loading a saved run."""

import io
import json
import os
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .. import limits
from ..errors import InputError
from ..io.decoding import Source
from ..methods.helpers import HELPERS
from ..metrics import Scores
from ..pipeline.alignment import Alignment
from ..pipeline.missing import missing_notices, parse_saved
from ..pipeline.model import Fit
from ..pipeline.recipe import Recipe
from ..pipeline.result import Details, Result, Step, rest_of
from ..pipeline.separator import Separator
from ..scenes import Scene
from .contents import (
    ALIGNMENT_ARRAYS,
    ALIGNMENT_SCORES,
    APPLICATION,
    SUFFIX,
    Manifest,
    SavedRun,
    ScoresRecord,
    StepRecord,
    check_contents,
)
from .members import Members
from .migration import migrate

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
        archive = Members(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(_FOREIGN, "file") from error
    try:
        manifest = _manifest(archive)
        remedy = "Unzip it to get at its audio, or save a shorter run."
        archive.check_size(limit, "The saved run", remedy)
        return _assemble(archive, manifest)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zip, zlib, JSON, WAV and .npy each have errors of their own
        raise InputError(_DAMAGED, "file") from error


def _manifest(archive: Members) -> Manifest:
    data = json.loads(archive.text("run.json")) if "run.json" in archive else None
    if not isinstance(data, dict) or data.get("application") != APPLICATION:
        raise InputError(_FOREIGN, "file")
    manifest = Manifest.model_validate(migrate(data))
    if not all(member in archive for member in manifest.arrays):
        raise InputError(_DAMAGED, "file")
    return manifest


def _assemble(archive: Members, manifest: Manifest) -> SavedRun:
    try:
        recipe = Recipe.from_json(archive.text("recipe.json"), partial(parse_saved, manifest.roles))
        scene, result = _scene(archive, manifest), _result(archive, manifest, recipe)
        check_contents(scene, result)
    except InputError as error:
        raise InputError(
            f"The saved run is damaged, or needs a newer version of Unweave. {error}", "file"
        ) from error
    result = replace(result, rest=rest_of(scene.mixture, result.images))
    return SavedRun(scene, result, manifest.name, manifest.settings)


def _scene(archive: Members, manifest: Manifest) -> Scene:
    return Scene(
        mixture=archive.array("scene/mixture"),
        references=archive.stack("scene/source"),
        impulse_responses=archive.stack("scene/impulse_response"),
        **dict(manifest.scene),
    )


def _result(archive: Members, manifest: Manifest, recipe: Recipe) -> Result:
    images, early = archive.stack("result/source"), archive.stack("result/early")
    if images is None:
        raise InputError("It holds no sources.")
    details, separator = _details(archive, manifest), _separator(archive, manifest, recipe)
    return Result(
        tracks=images,
        rest=np.empty(0),  # until the images are known to fit the mixture
        rate=manifest.scene.rate,
        recipe=recipe,
        seed=manifest.seed,
        steps=tuple(map(_step, manifest.steps)),
        scores=_scores(manifest.scores) if manifest.scores else None,
        mixture_sdr=_array(manifest.mixture_sdr),
        notices=(*manifest.notices, *missing_notices(recipe.stages)),
        seconds=manifest.seconds,
        has_parts=early is not None,
        make_early=lambda: early,
        make_details=lambda: details,
        make_separator=lambda: separator,
        version=manifest.version,
    )


def _scores(record: ScoresRecord) -> Scores:
    figures = {name: np.array(values) for name, values in record.figures.items()}
    return Scores(figures, np.array(record.match))


def _separator(archive: Members, manifest: Manifest, recipe: Recipe) -> Separator | None:
    record = manifest.separator
    if not record or record.kind not in Fit.kinds:  # a package's own fit goes with the package
        return None
    kind: Any = Fit.kinds[record.kind]
    names = kind.model_fields.keys() - record.fields.keys()
    fit = kind(**record.fields, **{name: archive.array(f"separator/fit/{name}") for name in names})
    before = range(1, 1 + manifest.roles.count("before"))
    memories = tuple(archive.optional(f"separator/memory_{n}") for n in before)
    inputs = (record.rate, record.used, archive.array("separator/restore"), memories)
    return Separator(fit, recipe, manifest.seed, *inputs, HELPERS)


def _step(record: StepRecord) -> Step:
    return Step(**record.model_dump(exclude={"sdr"}), sdr=_array(record.sdr))


def _array(values: list[float] | None) -> np.ndarray | None:
    return None if values is None else np.array(values)


def _details(archive: Members, manifest: Manifest) -> Details:
    stages = enumerate(manifest.alignment_stages, start=1)
    return Details(
        alignments=tuple(
            _alignment(archive, manifest, f"alignment_{n}", stage) for n, stage in stages
        ),
        frequencies=archive.optional("model/frequencies"),
        lags=manifest.lags,
        covariances=archive.optional("model/covariances"),
    )


def _alignment(archive: Members, manifest: Manifest, folder: str, stage_index: int) -> Alignment:
    arrays: dict[str, Any] = {key: archive.array(f"{folder}/{key}") for key in ALIGNMENT_ARRAYS}
    scored: dict[str, Any] = {key: archive.optional(f"{folder}/{key}") for key in ALIGNMENT_SCORES}
    if manifest.format == 1 and manifest.scores:  # which kept only the last pairing
        scored["match"] = np.array(manifest.scores.match)
    return Alignment(stage_index=stage_index, **arrays, **scored)
