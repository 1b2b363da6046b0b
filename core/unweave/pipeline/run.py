"""The one loop that executes a recipe. The app, the command line and sweeps all consume it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, Self

from . import blas
from .alignment import Alignment
from .cache import FinishedStage, StageCache
from .conclusion import conclude
from .glimpse import Glimpse
from .legs import Separation
from .playhead import Playhead
from .recipe import Recipe
from .result import Result, Step
from .state import Leg, Report, State


class _Place(NamedTuple):
    """The leg that a run is in. It is replaced as a whole, so Ctrl-C cannot leave half of one."""

    legs: list[Leg]  # this one and those to come
    number: int  # of the legs before it
    first: int  # the index of its first step
    playhead: Playhead
    reused: FinishedStage | None
    began: float  # the run's time before it
    saved: float  # the time that the reused legs before it once took


class Run:
    """A separation in progress: an iterator of `Step`s that computes only when advanced.

    Make one with `run`. Use it from one thread at a time. After Ctrl-C it goes on where it was.
    """

    def __init__(self, separation: Separation, cache: StageCache | None = None) -> None:
        self.steps: list[Step] = []
        self._separation, self._cache = separation, cache
        self._closed = False
        self._seconds = self._started = 0.0
        self._end: State | None = None
        self._place = self._enter(0, State(separation.recording), 0, 0)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Step:
        with self._working():
            step = None if self._closed else self._upcoming()
        if step is None:
            raise StopIteration
        self.steps.append(step)
        return step

    @property
    def recipe(self) -> Recipe:
        """A preset's may change once the talkers are counted."""
        return self._separation.analysis(self._place.playhead.before).plan.recipe

    @property
    def talkers(self) -> int | None:
        """As given, or once they are counted."""
        return self._place.playhead.before.recording.talkers

    @property
    def notices(self) -> tuple[str, ...]:
        """What has been left out, repaired or counted so far."""
        return self._place.playhead.before.recording.notices

    @property
    def total(self) -> int:
        """How many steps it is expected to take."""
        return len(self.steps) if self._end else self._total(len(self.steps))

    @property
    def cost(self) -> float:
        """The seconds that it would have taken so far without a cache."""
        return self._seconds + self._place.saved

    def close(self) -> None:
        """Stop early. `snapshot` still works."""
        self._closed = True
        self._place.playhead.close()

    def result(self) -> Result:
        """Take the remaining steps, and return the separated sources."""
        for _ in self:
            pass
        return self.snapshot()

    def snapshot(self) -> Result:
        """The result as it stands after the latest step. The run can go on afterwards.

        An unfinished run has only what its stages heard: the recipe's band and, of a long
        recording, the excerpt with silence in between.
        """
        with self._working():
            if not self.steps and (first := self._upcoming()):
                self.steps.append(first)
            state = self._state()
            if len(self.steps) == self.total:
                self._upcoming()  # only a stage knows whether it has ended
            total = self.total if self._end else self._total(len(self.steps) + 1)
            steps = (*self.steps[:-1], replace(self.steps[-1], total=total))
            result = conclude(self._separation, self._end or state, steps)
        return replace(result, seconds=self._seconds)

    def alignments(self) -> tuple[Alignment, ...]:
        """What the alignment stages have done so far. Much cheaper than a `snapshot`."""
        with self._working():
            return self._state().alignments

    def glimpse(self) -> Glimpse:
        """The model after the latest step, to look at. Much cheaper than a `snapshot`."""
        with self._working():
            state = self._state()
            return Glimpse(self.steps[-1], self._separation.analysis(state), state)

    def _state(self) -> State:
        _, _, first, playhead, reused, *_ = self._place
        taken = len(self.steps) - first
        if reused and taken == len(reused.steps):
            return reused.state
        return self._end or playhead.state(taken)

    def _upcoming(self) -> Step | None:
        """The step after `steps`; the same one however often it is asked for."""
        while not self._end:
            legs, number, first, playhead, reused, began, saved = self._place
            taken = len(self.steps) - first
            if reused and taken < len(reused.steps):
                step = replace(reused.steps[taken], stage_index=legs[0].stage_index, reused=True)
                return replace(step, total=self._total(len(self.steps) + 1), seconds=self._elapsed)
            if not reused and (report := playhead.report(taken + 1)):
                return self._step(legs[0], report)
            state = reused.state if reused else playhead.end
            assert state
            if self._cache and legs[0].key and not reused:
                finished = FinishedStage(state, tuple(self.steps[first:]), self._elapsed - began)
                self._cache.put(legs[0].key(playhead.before), finished)
            if legs[1:]:
                saved += reused.seconds if reused else 0
                self._place = self._enter(number + 1, state, self._elapsed, saved)
            else:
                self._end = state
        return None

    def _enter(self, number: int, state: State, began: float, saved: float) -> _Place:
        legs = self._separation.legs(state)[number:]  # anew, as a preset adapts to the count
        reused = self._cache.get(legs[0].key(state)) if self._cache and legs[0].key else None
        return _Place(legs, number, len(self.steps), Playhead(legs[0], state), reused, began, saved)

    def _total(self, least: int) -> int:
        """With at least this many steps to the end of the present leg."""
        (leg, *later), _, first, _, reused, *_ = self._place
        expected = len(reused.steps) if reused else leg.steps
        return max(first + expected, least) + sum(each.steps for each in later)

    def _step(self, leg: Leg, report: Report) -> Step:
        label, segment = f"{leg.label} {report.detail}".strip(), 0
        if self.steps:
            last = self.steps[-1]
            same = (last.stage, last.stage_index) == (label, leg.stage_index)
            segment = last.segment + (not same or last.iteration >= report.iteration)
        index = len(self.steps)
        place = (index, self._total(index + 1), label, leg.stage_index, report.iteration, segment)
        sdr = report.verdict[0] if report.verdict else None
        return Step(*place, report.log_likelihood, report.j, sdr, self._elapsed)

    @contextmanager
    def _working(self) -> Iterator[None]:
        self._started = time.perf_counter()
        with blas.single_threaded():
            try:
                yield
            finally:
                self._seconds += time.perf_counter() - self._started

    @property
    def _elapsed(self) -> float:
        return self._seconds + time.perf_counter() - self._started
