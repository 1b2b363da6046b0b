"""Scoring what another program has separated, as a run's own sources are scored."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .io.recording import check_rate, first_live_channel
from .io.references import Ear, Rates, References, as_images, check_sounds
from .io.samples import columns
from .io.streams import Sound, Stack, Stream, cropped, keep_tracks, summed
from .io.tables import Column, Table
from .metrics import MEASURES, Scorer, digits, mean
from .pipeline.missing import Imported
from .pipeline.recipe import Recipe
from .pipeline.result import Details, Result, Step, rest_of

_SHORT = 0.98  # of the length, below which an estimate's missing end is worth a notice


def score(
    estimates: References,
    references: References | None,
    rate: int,
    *,
    mixture: ArrayLike | Stream | None = None,
    estimate_rate: Rates = None,
    reference_rate: Rates = None,
) -> Result:
    """Sources from anywhere, in any order, as a `Result`. Each is mono or has channels.

    They are cut or padded to the `mixture`, or without one to the longest reference. Only with a
    mixture is there an `sdr_improvement`. The other two rates default to `rate`.

    >>> score(theirs, scene.references, scene.rate, mixture=scene.mixture).scores.sdr
    """
    rate = check_rate(rate)
    given = check_sounds(estimates, estimate_rate, rate, "estimate")
    if mixture is None:
        true = check_sounds(
            [] if references is None else references, reference_rate, rate, "reference"
        )
        like: Sound = cropped(true[0][0], max(round(len(s) * rate / own) for s, own in true))
        channel = min(first_live_channel(sound, "A reference", "references") for sound, _ in true)
    else:
        like = columns(mixture, "The mixture", "mixture")
        channel = first_live_channel(like, "The mixture", "mixture")
    ear = Ear(like, rate, channel)
    heard = ear.hear(estimates, estimate_rate, "estimate")
    scores = unprocessed = None
    if references is not None:
        scorer = Scorer(ear.hear(references, reference_rate), rate)
        scores = scorer.scores(heard)
        if mixture is not None:
            unprocessed = scores.of_references(scorer.mixture_sdr(ear.hear([like])[0]))
    images = as_images(given, heard, like, rate)
    tracks = keep_tracks(list(images)) if isinstance(heard, np.ndarray) else images
    return Result(
        tracks=tracks,
        rest=rest_of(summed(Stack(tracks)) if mixture is None else like, tracks),
        rate=rate,
        recipe=Recipe(stages=(Imported(),)),
        seed=0,
        steps=(
            Step(0, 1, Imported.title, 0, 0, 0, None, None, scores.sdr if scores else None, 0.0),
        ),
        scores=scores,
        mixture_sdr=unprocessed,
        notices=tuple(
            f"Estimate {n} lasts only {len(sound) / own:.1f} of {len(like) / rate:.1f} s, and "
            "counts as silent after that."
            for n, (sound, own) in enumerate(given, start=1)
            if len(sound) / own < _SHORT * len(like) / rate
        ),
        seconds=0.0,
        has_parts=False,
        make_early=lambda: None,
        make_details=Details,
        make_separator=lambda: None,
    )


def score_table(
    result: Result, names: Sequence[object] = (), references: Sequence[object] = ()
) -> Table:
    """Each source's scores, and their means. A reference that is silent or left over gets n/a."""
    scores, count = result.scores, len(result.tracks)
    assert scores is not None
    gains = np.full(count, np.nan) if result.sdr_improvement is None else result.sdr_improvement
    figures = {"SDR": ("dB", scores.sdr), "SDRi": ("dB", gains)} | {
        measure.title: (measure.unit, scores.figures[name])
        for name, measure in MEASURES.items()
        if name in scores.figures
    }
    names = names or [f"Source {n + 1}" for n in range(count)]
    references = references or range(1, scores.match.max() + 2)
    rows: list[list[object]] = [
        [
            str(name),
            *(float(v[n]) for _, v in figures.values()),
            str(references[m]) if m >= 0 else "n/a",
        ]
        for n, (name, m) in enumerate(zip(names, scores.match, strict=True))
    ]
    rows.append(["Mean (dB)", *(mean(values) for _, values in figures.values()), ""])
    unmatched = (str(name) for n, name in enumerate(references) if n not in scores.match)
    rows += [["(none)", *[None] * len(figures), name] for name in unmatched]
    numbers = (Column(title, f".{digits(unit)}f") for title, (unit, _) in figures.items())
    return Table([Column("Source"), *numbers, Column("Reference")], rows)


def runs_table(names: Sequence[str], results: Sequence[Result]) -> Table:
    """Each result's mean scores, and its time."""
    scores = (Column(m.heading, f".{digits(m.unit)}f") for m in MEASURES.values())
    rows = [
        [
            name,
            *(mean(getattr(result.scores, measure, None)) for measure in MEASURES),
            None if result.imported else result.seconds,
        ]
        for name, result in zip(names, results, strict=True)
    ]
    return Table([Column("Run"), *scores, Column("Time (s)", ".1f")], rows)
