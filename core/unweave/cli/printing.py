"""What commands show: results on standard output, and everything else on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import islice
from math import log10
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..metrics import show
from ..wording import counted

if TYPE_CHECKING:
    from ..pipeline.result import Result, Step
    from ..pipeline.run import Run


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def tell_compiling() -> None:
    from ..simd.disk import is_writable

    advice = "Set NUMBA_CACHE_DIR to a folder that you may write to, and they are kept there."
    tell(f"Compiling the kernels. {'This happens only once.' if is_writable() else advice}")


def follow(run: Run, quiet: bool, steps: int | None) -> Result:
    """Take all or some steps, with a progress bar for the stage and its figures, and notices."""
    layout = "{desc:<14} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=run.total, bar_format=layout, disable=quiet) as bar:
        told, sdr = 0, None
        for step in islice(run, steps):
            for notice in run.notices[told:]:
                bar.write(notice, sys.stderr)
                told += 1
            bar.total = step.total
            bar.set_description_str(step.stage, refresh=False)
            sdr = sdr if step.sdr is None else show(step.sdr)
            bar.set_postfix_str(_figures(step, sdr), refresh=False)
            bar.update()
    return run.snapshot()


def summary(result: Result, tracks: Sequence[Path], gain: float) -> str:
    """What was read and written, and how far each source can be trusted."""
    lines = [
        f"{track.name}: confidence {confidence:.2f}" + ", doubtful" * bool(doubtful)
        for track, confidence, doubtful in zip(
            tracks, result.confidence, result.doubtful, strict=True
        )
    ]
    sources = counted(len(tracks), "source")
    length, channels = result.rest.shape
    read = f"Read {duration(length / result.rate)} of {channels} channels at {result.rate} Hz."
    if not result.finished:
        lines.append(f"Stopped in {result.steps[-1].stage}, so the sources are unfinished.")
    if gain != 1:
        lines.append(f"Every file is {-20 * log10(gain):.2f} dB quieter, so that none clips.")
    return "\n".join([read, *lines, f"Wrote {sources} and the noise to '{tracks[0].parent}'."])


def duration(seconds: float) -> str:
    clock = f" ({timedelta(seconds=round(seconds))})" * (seconds >= 60)
    return f"{seconds:.1f} s{clock}"


def listing(entries: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{name:<20} {text}" for name, text in entries)


def _figures(step: Step, sdr: str | None) -> str:
    figures = (
        ("log-likelihood {:.3f}", step.log_likelihood),
        ("J {:.3f}", step.j),
        ("SDR {} dB", sdr),
    )
    return ", ".join(text.format(value) for text, value in figures if value is not None)
