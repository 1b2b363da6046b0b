"""What commands show: results on standard output, and everything else on standard error."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

if TYPE_CHECKING:
    from ..results import Result, Step
    from ..runs import Run


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def tell_compiling() -> None:
    tell("Compiling the kernels. This happens only once.")


def follow(run: Run, quiet: bool) -> Result:
    """Finish a run, with a progress bar that shows the stage and its figures."""
    layout = "{desc:<14} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=run.total, bar_format=layout, disable=quiet) as bar:
        for step in run:
            bar.set_description_str(step.stage, refresh=False)
            bar.set_postfix_str(_figures(step), refresh=False)
            bar.update()
    return run.result()


def score_table(result: Result, tracks: Sequence[Path], references: Sequence[Path]) -> str:
    """Each track's scores in dB. A reference that is silent or left over gets n/a."""
    scores, gains = result.scores, result.sdr_improvement
    assert scores is not None and gains is not None
    figures = np.column_stack([scores.sdr, gains, scores.sir, scores.sar])
    rows = [["Source", "SDR", "SDRi", "SIR", "SAR", "Reference"]]
    for track, values, match in zip(tracks, figures, scores.match, strict=True):
        rows.append([track.name, *map(_decibels, values), _name(references, match)])
    rows.append(["Mean (dB)", *(_decibels(_mean(column)) for column in figures.T), ""])
    unmatched = (n for n in range(len(references)) if n not in scores.match)
    rows += [["(none)", *["n/a"] * 4, _name(references, n)] for n in unmatched]
    return "\n".join("{:<13} {:>6} {:>6} {:>6} {:>6}  {}".format(*row).rstrip() for row in rows)


def listing(entries: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{name:<20} {text}" for name, text in entries)


def _name(references: Sequence[Path], index: int) -> str:
    return str(references[index]).encode(errors="replace").decode() if index >= 0 else "n/a"


def _mean(values: np.ndarray) -> float:
    return math.nan if np.isnan(values).all() else float(np.nanmean(values))


def _decibels(value: float) -> str:
    return "n/a" if math.isnan(value) else f"{value:.1f}"


def _figures(step: Step) -> str:
    figures = (
        ("log-likelihood {:.3f}", step.log_likelihood),
        ("J {:.3f}", step.j),
        ("SDR {} dB", None if step.sdr is None else _decibels(_mean(step.sdr))),
    )
    return ", ".join(text.format(value) for text, value in figures if value is not None)
