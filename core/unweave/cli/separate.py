"""`unweave separate`. The input is checked before the slow imports, so that refusals are quick."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

import unweave

from .. import audio
from ..errors import InputError
from ..io.recording import check_recording
from ..io.references import check_references
from ..scenes import Scene
from . import report
from .outputs import Outputs, Writer

if TYPE_CHECKING:
    from ..pipeline.recipe import Recipe
    from ..pipeline.result import Result


def main(options: Namespace) -> int:
    extras = [path for path in (options.save, options.curves) if path]
    inputs = [*options.files, *options.reference, Path(options.recipe)]
    outputs = Outputs(options.out, extras, inputs, options.overwrite)
    outputs.check()
    scene = _read_scene(options.files, options.reference)
    run = _start(options, scene)
    _check_extras(options, scene, run.recipe)
    unweave.compile_kernels(report.tell_compiling)
    result = report.follow(run, options.quiet)
    tracks = [_track(options.out, n) for n in range(len(result.images))]
    outputs.write(_writers(options, scene, result))
    if result.scores:
        print(report.score_table(result, tracks, options.reference))
    report.tell(report.summary(result, tracks))
    return 0


def _read_scene(files: list[Path], reference_files: list[Path]) -> Scene:
    mixture, rate = audio.read_microphones(files)
    recording = check_recording(mixture, rate)
    name = ", ".join(path.name for path in files).encode(errors="replace").decode()
    if not reference_files:
        return Scene(mixture, rate, name=name)
    sounds, rates = zip(*map(audio.read, reference_files), strict=True)
    heard = check_references(sounds, recording, rates)
    if all(sound.shape == mixture.shape for sound in sounds) and set(rates) == {rate}:
        return Scene(mixture, rate, np.stack(sounds), name)
    references = np.broadcast_to(heard[..., None], (len(heard), *mixture.shape))
    return Scene(mixture, rate, references, name)


def _start(options: Namespace, scene: Scene) -> unweave.Run:
    from .choices import settings_of

    method = unweave.Method.of(options.recipe, **settings_of(options))
    choices = {"seed": options.seed, "references": scene.references}
    return unweave.run(scene.mixture, scene.rate, options.sources, method, **choices)


def _check_extras(options: Namespace, scene: Scene, recipe: Recipe) -> None:
    """Refuse now what could not be written at the end."""
    from ..saved.writing import check_total

    has_parts = recipe.has_parts()
    if options.parts and not has_parts:
        raise InputError(
            "Only a recipe that ends with lags has early and late parts. Leave out --parts, or "
            "use another recipe, such as em-mu."
        )
    if options.save:
        tracks = 1 + len(options.reference) + (options.sources or 1) * (1 + has_parts)
        check_total(tracks * scene.mixture.nbytes)


def _track(folder: Path, source: int, part: str = "") -> Path:
    return folder / f"source_{source + 1}{part}.wav"


def _writers(options: Namespace, scene: Scene, result: Result) -> dict[Path, Writer]:
    from ..io.tables import curves_csv

    writers: dict[Path, Writer] = {
        _track(options.out, source, part): partial(_write_track, result, source, part)
        for source in range(len(result.images))
        for part in ["", *["_early", "_late"] * options.parts, *["_dry"] * options.dry]
    }
    writers[options.out / "noise.wav"] = lambda f: audio.write_wav(f, result.noise, result.rate)
    if options.curves:
        writers[options.curves] = lambda file: file.write(curves_csv(result.steps).encode())
    if options.save:
        writers[options.save] = lambda file: unweave.save(file, scene, result, scene.name)
    return writers


def _write_track(result: Result, source: int, part: str, file: BinaryIO) -> None:
    samples = result.images[source]
    if part == "_dry":
        samples = result.dry[source]
    elif part:
        assert result.early is not None
        samples = result.early[source] if part == "_early" else samples - result.early[source]
    audio.write_wav(file, samples, result.rate)
