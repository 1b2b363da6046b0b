"""`unweave separate`, from disk to disk.

The input is checked before the slow imports, so that refusals are quick.
"""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

import unweave

from ..errors import InputError, check_whole_number
from ..io.encoding import FLAC_CHANNELS, FORMATS, Format, encode
from ..io.streams import Sound, mapped, peak
from . import printing
from .inputs import Input, read
from .outputs import Outputs, Writer, for_paper

if TYPE_CHECKING:
    from ..pipeline.recipe import Recipe
    from ..pipeline.result import Result


def main(options: Namespace) -> int:
    extras = [path for path in (options.save, options.curves) if path]
    inputs = [*options.files, *options.reference, Path(options.recipe)]
    inputs += [Path(file) for _, file in options.voice]
    outputs, form = Outputs(options.out, extras, inputs, options.overwrite), FORMATS[options.format]
    outputs.check()
    papers = for_paper(options.paper, [], [*inputs, *extras], options.overwrite)
    given = read(options, outputs.scratch)
    run = _start(options, given)
    _check_extras(options, given.mixture, form, run.recipe)
    outputs.check_room(_bytes(options, given.mixture, form))
    unweave.compile_kernels(printing.tell_compiling)
    result = printing.follow(run, options.quiet, options.stop_after)
    sounds = {options.out / (stem + form.suffix): each for stem, each in _tracks(options, result)}
    gain = form.gain(max(map(peak, sounds.values()))) if form.clips else 1
    writers: dict[Path, Writer] = {
        path: partial(encode, sound=sound, rate=result.rate, form=form, gain=gain)
        for path, sound in sounds.items()
    }
    outputs.write(writers | _extras(options, given, result))
    sources = list(sounds)[: len(result.tracks)]
    _tell_scores(options, given, result, sources, papers)
    printing.tell(printing.summary(result, sources, gain))
    return 0


def _tell_scores(
    options: Namespace, given: Input, result: Result, sources: list[Path], papers: Outputs
) -> None:
    from .. import paper
    from ..scoring import score_table

    own = [f"source {n + 1} of the scene" for n in range(len(given.references))]
    names = [path.name for path in sources]
    table = score_table(result, names, options.reference or own) if result.scores else None
    if table:
        print(table)
    if options.paper:
        papers.write_texts(papers.placed(lambda: paper.run_files(result, table)))


def _start(options: Namespace, given: Input) -> unweave.Run:
    from ..separation import start
    from .choices import recipe_of, settings_of

    method = unweave.Method.of(recipe_of(options.recipe), **settings_of(options))
    if options.stop_after is not None:
        check_whole_number(options.stop_after, 1, 2**31, "The number of steps", "stop_after")
    curves = bool(options.curves or options.save or options.paper)
    choices = options.sources, method, options.seed
    return start(given.mixture, given.recording, *choices, given.heard, curves)


def _check_extras(options: Namespace, mixture: Sound, form: Format, recipe: Recipe) -> None:
    """Refuse now what could not be written at the end."""
    from ..saved.writing import check_total

    has_parts = recipe.has_parts()
    if options.parts and not has_parts:
        raise InputError(
            "Only a recipe that ends with lags has early and late parts. Leave out --parts, or "
            "use another recipe, such as em-mu."
        )
    if form.container == "FLAC" and mixture.shape[1] > FLAC_CHANNELS:
        raise InputError(
            f"FLAC holds {FLAC_CHANNELS} channels at most, and the recording has "
            f"{mixture.shape[1]}. Use --format wav24."
        )
    if options.save:
        tracks = 1 + len(options.reference) + (options.sources or 1) * (1 + has_parts)
        check_total(tracks * mixture.nbytes)


def _bytes(options: Namespace, mixture: Sound, form: Format) -> float:
    """The least that is yet to be written. FLAC may take half of its samples' size, or less."""
    sources, dry = options.sources or 1, options.dry / mixture.shape[1]
    waiting, written = (
        sources * (1 + options.parts + dry),
        1 + sources * (1 + 2 * options.parts + dry),
    )
    return mixture.size * (
        4 * waiting + form.bytes * written / (1 + 3 * (form.container == "FLAC"))
    )


def _tracks(options: Namespace, result: Result) -> list[tuple[str, Sound]]:
    """By the stem of their names, the sources first."""
    kinds: dict[str, Any] = {"": result.tracks}
    if options.parts:
        early = result.early_tracks
        if early is None:
            raise InputError("The run has no lags at that step. Leave out --parts, or stop later.")
        kinds |= {"_early": early, "_late": map(partial(mapped, np.subtract), result.tracks, early)}
    if options.dry:
        kinds["_dry"] = result.dry_tracks
    named = (
        (f"source_{n}{kind}", track) for kind in kinds for n, track in enumerate(kinds[kind], 1)
    )
    return [*named, ("noise", result.rest)]


def _extras(options: Namespace, given: Input, result: Result) -> dict[Path, Writer]:
    from ..io.tables import curves_csv
    from ..scenes import Scene

    writers: dict[Path, Writer] = {}
    if options.curves:
        writers[options.curves] = lambda file: file.write(curves_csv(result.steps).encode())
    if options.save:
        name = given.name
        scene = Scene(cast(Any, given.mixture), result.rate, cast(Any, given.images()), name)
        writers[options.save] = lambda file: unweave.save(file, scene, result, name)
    return writers
