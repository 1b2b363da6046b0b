"""A leg of a run, brought to any of its steps on demand.

Stages work in place and cannot go back. But they repeat exactly, so the state at a step that came
from the cache, or that Ctrl-C has spoilt, is found by computing the leg again up to there.
"""

from .state import Leg, Report, Reports, State


class Playhead:
    def __init__(self, leg: Leg, before: State) -> None:
        self._leg, self.before = leg, before
        self._reports: Reports | None = None
        self._taken = 0
        self._latest: Report | None = None
        self.end: State | None = None  # once the leg has run out

    def report(self, taken: int) -> Report | None:
        """The report of step number `taken`, from 1. None if the leg ends before it."""
        reports, self._reports = self._reports, None  # it stays None after an exception
        if reports is None or taken < self._taken:
            reports, self._taken, self._latest = self._leg.start(self.before), 0, None
        try:
            while self._taken < taken:
                self._latest = next(reports)
                self._taken += 1
        except StopIteration as stop:
            self.end = stop.value or (self._latest.state() if self._latest else self.before)
            return None
        self._reports = reports
        return self._latest

    def state(self, taken: int) -> State:
        """The state after this many steps."""
        report = self.report(taken) if taken else None
        return report.state() if report else self.before

    def close(self) -> None:
        if self._reports:
            self._reports.close()
