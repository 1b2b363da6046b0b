"""A run's log-likelihood, J(D) and SDR by iteration."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..metrics import mean
from ..pipeline.result import Step
from .chart import GREY, INK, SOURCES, Axis, Bands, Chart, Line, Mark

TINTS = {True: ("#e8b4301a", "#e8b43030"), False: ("#8f99ab22", "#8f99ab0e")}  # if a stage aligns

Row = tuple[float, list[float], str]  # x; the main value, then one per source; the stage


class Curve(NamedTuple):
    title: str
    x_label: str
    y_label: str
    read: Callable[[Step], list[float] | None]
    own_count: bool = False  # whether x counts only the steps that have a value

    def chart(self, steps: Sequence[Step], others: Mapping[str, Sequence[Step]] = {}) -> Chart:
        """With the main lines of other runs, by their names."""
        rows = Path(self).rows(steps)
        marks: list[Mark] = [self._bands(steps)]
        for (name, theirs), colour in zip(
            others.items(), (GREY, *SOURCES[3:]) * len(others), strict=False
        ):
            marks += _lines(Path(self).rows(theirs), [name], [colour])
        count = max((len(values) for _, values, _ in rows), default=1)
        names = ["Mean" if count > 1 else "This run", *(f"Source {n}" for n in range(1, count))]
        marks += _lines(rows, names, (INK, *SOURCES))
        return Chart(self.title, Axis(self.x_label), Axis(self.y_label), marks)

    def _bands(self, steps: Sequence[Step]) -> Bands:
        counted = [step for step in steps if not self.own_count or self.read(step)]
        stages = [list(same) for _, same in groupby(counted, lambda step: step.stage_index)]
        edges = np.cumsum([0, *map(len, stages)])
        names = [
            first.stage.split()[0] if first.j is not None else first.stage for first, *_ in stages
        ]
        tints = [TINTS[first.j is not None][n % 2] for n, (first, *_) in enumerate(stages)]
        return Bands("Stage", edges[:-1], edges[1:], names, tints)


class Path:
    """Turns steps into rows as they come, with an empty row wherever the line breaks."""

    def __init__(self, curve: Curve) -> None:
        self._curve = curve
        self.end = 0  # the latest x
        self._count = 0
        self._segment: int | None = None

    def rows(self, steps: Sequence[Step]) -> list[Row]:
        rows: list[Row] = []
        for step in steps:
            if (values := self._curve.read(step)) is None:
                continue
            x = self._count if self._curve.own_count else step.index
            comparable = len(values) > 1  # SDR means the same in every stage
            if self._count and step.segment != self._segment and not comparable:
                rows.append((x, [np.nan], ""))
            rows.append((x, values, step.stage))
            self._count, self._segment, self.end = self._count + 1, step.segment, x
        return rows


def table(rows: Sequence[Row], lines: int) -> np.ndarray:
    """(lines, rows), with NaN where a row has no value."""
    values = np.full((lines, len(rows)), np.nan)
    for index, (_, own, _) in enumerate(rows):
        values[: len(own), index] = own[:lines]
    return values


def curves(steps: Sequence[Step]) -> list[Chart]:
    """Those of the three that have anything to show."""
    return [each.chart(steps) for each in (LIKELIHOOD, J, SDR) if any(map(each.read, steps))]


def _lines(rows: Sequence[Row], names: Sequence[str], colours: Sequence[str]) -> list[Line]:
    x = [row[0] for row in rows]
    each = zip(names, table(rows, len(names)), colours, strict=False)
    return [Line(name, x, y, colour, 2.2 if colour == INK else 1.3) for name, y, colour in each]


def _alone(value: float | None) -> list[float] | None:
    return None if value is None else [value]


def _sdr(step: Step) -> list[float] | None:
    average = mean(step.sdr)
    return None if step.sdr is None or average is None else [average, *step.sdr.tolist()]


LIKELIHOOD = Curve(
    "Log-likelihood", "Iteration", "Nats per dimension", lambda s: _alone(s.log_likelihood)
)
J = Curve("Alignment J(D)", "Alignment iteration", "Mean correlation", lambda s: _alone(s.j), True)
SDR = Curve("SDR", "Iteration", "SDR (dB)", _sdr)
