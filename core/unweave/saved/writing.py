"""Saving a run."""

import io
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, BinaryIO

import numpy as np

from .. import limits
from ..errors import InputError, apart
from ..io.encoding import DOUBLE, FLOAT, encode
from ..io.files import replacing
from ..io.streams import Sound, folder_of
from ..io.tables import curves_csv
from ..pipeline.missing import missing_notices
from ..pipeline.result import Result
from ..pipeline.separator import Separator
from ..scenes import Scene
from .contents import (
    ALIGNMENT_ARRAYS,
    ALIGNMENT_SCORES,
    APPLICATION,
    FORMAT,
    Manifest,
    SavedRun,
    check_contents,
)

_FORMATS = {"float32": FLOAT, "float64": DOUBLE}
_HEADER_BYTES = 1024  # more than the header of any array's file

Member = tuple[str, Sound]


def save(
    file: str | os.PathLike[str] | BinaryIO,
    scene: Scene,
    result: Result,
    name: str = "",
    settings: dict[str, Any] | None = None,
) -> None:
    """Save a result with its scene, to a binary file object or, all at once, to a path.

    `settings` is any JSON-able dict; `load` hands it back. Raises `InputError` for a run that
    `load` would refuse, before anything is written.

    >>> save("take.unweave", scene, separate(scene.mixture, scene.rate, n_sources=3))
    """
    check_contents(scene, result)
    arrays = [*_audio(scene, result), *_details(result)]
    texts = {
        "run.json": _manifest(SavedRun(scene, result, name, settings), arrays).encode(),
        "recipe.json": result.recipe.to_json().encode(),
        "curves.csv": curves_csv(result.steps).encode(),
    }
    _check_size(texts, arrays)
    target = replacing(file) if isinstance(file, str | os.PathLike) else nullcontext(file)
    with target as stream, zipfile.ZipFile(stream, "w") as archive:
        for member, text in texts.items():
            archive.writestr(_entry(member), text, zipfile.ZIP_DEFLATED)
        for member, array in arrays:
            _write(archive, member, array, scene.rate)


def _entry(member: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(member)
    entry.external_attr = 0o100644 << 16  # an ordinary file, once unzipped
    return entry


def _manifest(run: SavedRun, arrays: list[Member]) -> str:
    scene, result, name, settings = run
    missing = missing_notices(result.recipe.stages)  # which may be there when it is next opened
    try:
        manifest = Manifest.model_validate(
            {
                "application": APPLICATION,
                "format": FORMAT,
                "version": result.version,
                "name": name,
                "settings": json.loads(json.dumps(settings, allow_nan=False)),
                "scene": scene,
                "seed": result.seed,
                "seconds": result.seconds,
                "notices": [each for each in result.notices if each not in missing],
                "scores": result.scores,
                "mixture_sdr": result.mixture_sdr,
                "lags": result.details.lags,
                "alignment_stages": [each.stage_index for each in result.details.alignments],
                "roles": [stage.role for stage in result.recipe.stages],
                "separator": result.separator and _separator(result.separator),
                "arrays": [member for member, _ in arrays],
                "steps": result.steps,
            }
        )
        return manifest.model_dump_json(indent=1)
    except (TypeError, ValueError) as error:
        raise InputError(
            "The run cannot be saved. Give names as valid text, and the settings as a dict that "
            "JSON can hold.",
            "settings",
        ) from error


def _separator(separator: Separator) -> dict[str, Any]:
    fit = separator.fit
    fields = fit.model_dump(mode="json", exclude=set(fit.arrays))
    return {"kind": fit.kind, "fields": fields, "rate": separator.rate, "used": separator.used}


def _audio(scene: Scene, result: Result) -> Iterator[Member]:
    yield _track("scene/mixture", scene.mixture)
    for stem, tracks in {
        "scene/source": scene.references,
        "scene/impulse_response": scene.impulse_responses,
        "result/source": result.tracks,
        "result/early": result.early_tracks,
    }.items():
        for number, track in enumerate(() if tracks is None else tracks, start=1):
            yield _track(f"{stem}_{number}", track)


def _track(stem: str, track: Sound) -> Member:
    """WAV wherever it keeps both the type and the shape."""
    fits = track.dtype.name in _FORMATS and track.shape[1:] != (1,)
    return f"{stem}.{'wav' if fits else 'npy'}", track


def _details(result: Result) -> Iterator[Member]:
    details = result.details
    arrays = {"model/frequencies": details.frequencies, "model/covariances": details.covariances}
    for number, alignment in enumerate(details.alignments, start=1):
        for key in (*ALIGNMENT_ARRAYS, *ALIGNMENT_SCORES):
            arrays[f"alignment_{number}/{key}"] = getattr(alignment, key)
    if separator := result.separator:
        arrays["separator/restore"] = separator.restore
        arrays |= {f"separator/memory_{n}": each for n, each in enumerate(separator.memories, 1)}
        arrays |= {f"separator/fit/{name}": array for name, array in separator.fit.arrays.items()}
    return ((f"{stem}.npy", array) for stem, array in arrays.items() if array is not None)


def _check_size(texts: dict[str, bytes], arrays: list[Member]) -> None:
    if max(map(len, texts.values())) > limits.MAX_SAVED_TEXT_BYTES:
        raise InputError("The name and settings are too large to save. Shorten them.", "settings")
    check_total(sum(map(len, texts.values())) + sum(a.nbytes + _HEADER_BYTES for _, a in arrays))


def check_total(size: int) -> None:
    """Refuse to save this many bytes if `load` would refuse them."""
    if size > limits.MAX_SAVED_BYTES:
        takes, most = apart(size / 1e9, limits.MAX_SAVED_BYTES / 1e9, 1)
        raise InputError(
            f"This run takes {takes} GB, and the limit for a saved run is "
            f"{most} GB. Keep its sources as WAV files, or use a "
            "shorter recording.",
            "file",
        )


def _write(archive: zipfile.ZipFile, member: str, array: Sound, rate: int) -> None:
    """Sound hardly compresses, and trying takes ten times as long as storing."""
    if not member.endswith(".wav"):
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, np.asarray(array), version=(1, 0), allow_pickle=False)
        archive.writestr(_entry(member), buffer.getbuffer(), zipfile.ZIP_DEFLATED, 1)
        return
    folder, entry = folder_of(array), _entry(member)
    with tempfile.TemporaryFile(dir=folder) if folder else io.BytesIO() as wav:  # it must seek
        encode(wav, array, rate, _FORMATS[array.dtype.name])
        entry.file_size = wav.seek(0, io.SEEK_END)
        wav.seek(0)
        with archive.open(entry, "w") as packed:
            shutil.copyfileobj(wav, packed, 1 << 20)
