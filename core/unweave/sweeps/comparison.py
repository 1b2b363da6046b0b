"""Paired comparisons with a baseline over the same scenes: Student's t, with Holm's correction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ..metrics import mean
from .rows import Row

LEVEL = 0.05  # how often equals may be told apart
Verdict = Literal["baseline", "better", "worse", "inconclusive", "same", "no result"]


class Difference(NamedTuple):
    """A mean difference. Its 95% interval and its p-value are NaN for a single scene."""

    mean: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan

    @classmethod
    def of(cls, differences: np.ndarray) -> "Difference":
        average, freedom = float(differences.mean()), len(differences) - 1
        if not freedom:
            return cls(average)
        error = float(differences.std(ddof=1)) / len(differences) ** 0.5 or 1e-300
        margin = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
        p = float(2 * stdtr(freedom, -abs(average) / error))
        return cls(average, average - margin, average + margin, p)


@dataclass(frozen=True, eq=False)
class Entry:
    """One combination of values. Its figures are over the scenes of its comparison."""

    settings: dict[str, Any]
    row: Row  # one of its own
    scores: np.ndarray  # one per scene; empty without a result
    seconds: float | None
    difference: Difference | None = None
    verdict: Verdict = "no result"

    @property
    def mean(self) -> float | None:
        return mean(self.scores)


@dataclass(frozen=True)
class Comparison:
    entries: list[Entry]
    scenes: list[str]  # those that every entry with a result has

    @classmethod
    def of(
        cls,
        rows: Sequence[Row],
        by: Sequence[str],
        measure: str,
        baseline: dict[str, Any],
        least: float,
    ) -> "Comparison":
        """Rows of one scene that differ only in other settings than `by` are averaged.

        A difference that is under `least` in every scene is none.
        """
        groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
        for row in rows:
            groups[tuple(row.settings[name] for name in by)].append(row)
        runs = {values: _scored(own, by, measure) for values, own in groups.items()}
        common = _common(runs)
        scenes = list(dict.fromkeys(scene for scene, _ in common))
        entries = []
        for values, own in groups.items():
            used = [runs[values][run] for run in common] if runs[values] else []
            scores = _by_scene(used, measure)
            seconds = mean([row.seconds for row in used or own if not row.error])
            entries.append(Entry(dict(zip(by, values, strict=True)), own[0], scores, seconds))
        return cls(_judged(entries, baseline, least), scenes)

    @property
    def baseline(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.verdict == "baseline"), None)

    @property
    def ranked(self) -> list[Entry]:
        """Those with a result, the highest mean first."""
        return sorted((e for e in self.entries if len(e.scores)), key=lambda e: -e.scores.mean())

    @property
    def winner(self) -> Entry | None:
        """The highest mean if that beats the baseline; or the baseline, if it beats all others."""
        others = [entry for entry in self.ranked if entry.verdict not in ("baseline", "same")]
        if others and others[0].verdict == "better":
            return others[0]
        return self.baseline if {entry.verdict for entry in others} == {"worse"} else None

    @property
    def rivals(self) -> list[Entry]:
        """The others that the winner is not clearly above."""
        winner, others = self.winner, [e for e in self.ranked if e.verdict != "baseline"]
        if not winner or winner.verdict == "baseline":
            return []
        leads = ((e, Difference.of(winner.scores - e.scores)) for e in others if e is not winner)
        return [entry for entry, lead in leads if not lead.low > 0]


Run = tuple[str, tuple[Any, ...]]  # a scene, and the values of the settings that are averaged


def _scored(rows: Sequence[Row], by: Sequence[str], measure: str) -> dict[Run, Row]:
    return {
        (row.scene, tuple(value for name, value in row.settings.items() if name not in by)): row
        for row in rows
        if not row.error and mean([getattr(row, measure)]) is not None
    }


def _common(runs: dict[Any, dict[Run, Row]]) -> list[Run]:
    """The runs that all have. Whoever would cost the others over half of theirs loses all."""
    while scored := [own for own in runs.values() if own]:
        common = [run for run in scored[0] if all(run in own for own in scored)]
        if 2 * len(common) >= max(map(len, scored)):
            return common
        min(reversed(scored), key=len).clear()
    return []


def _by_scene(rows: Sequence[Row], measure: str) -> np.ndarray:
    scenes: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        scenes[row.scene].append(getattr(row, measure))
    return np.array([np.mean(values) for values in scenes.values()])


def _judged(entries: list[Entry], baseline: dict[str, Any], least: float) -> list[Entry]:
    """Among many, some would pass by chance. So the smallest of n p-values must be under
    LEVEL / n, the next under LEVEL / (n - 1), and so on.
    """
    scored = [entry for entry in entries if len(entry.scores)]
    if not scored:
        return entries
    base = next((entry for entry in scored if entry.settings == baseline), scored[0])
    judged, open_cases = {base: replace(base, verdict="baseline")}, []
    for entry in scored:
        if entry is not base:
            gains = entry.scores - base.scores
            judged[entry] = replace(entry, difference=Difference.of(gains), verdict="same")
            open_cases += [(Difference.of(gains), entry)] * bool(np.abs(gains).max() >= least)
    sure = True
    for rank, (difference, entry) in enumerate(sorted(open_cases, key=lambda case: case[0].p)):
        sure &= difference.p < LEVEL / (len(open_cases) - rank)
        verdict: Verdict = (
            "inconclusive" if not sure else "better" if difference.mean > 0 else "worse"
        )
        judged[entry] = replace(judged[entry], verdict=verdict)
    return [judged.get(entry, entry) for entry in entries]
