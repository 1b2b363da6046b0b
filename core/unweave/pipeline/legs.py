"""A separation as the legs that a run goes through, each from one `State` to the next."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from .. import limits
from ..io.recording import Recording, Undo
from ..io.streams import Sound, Tracks
from .analysis import Analysis
from .checks import check_output
from .judge import Judge, Verdict
from .model import Fit, Model
from .plan import Plan
from .problem import Problem
from .recipe import COMMON
from .result import COUNT
from .stage import AfterFit, BeforeFit, FitStage, Prepared, Progress
from .state import Leg, Report, Reports, State
from .synthesis import Synthesis, Widen


class Helpers(NamedTuple):
    """What the loop needs of the methods, whichever of them a recipe uses."""

    widen: Widen
    count_talkers: Callable[[Recording, int], int]  # given a seed


@dataclass
class Separation:
    """A recipe on a recording. Given a `fit`, it leaves out the stages that would make one."""

    plan_for: Callable[[int | None], Plan]  # this many talkers; None if they are not yet counted
    mixture: Sound  # as it was given
    rate: int  # of the mixture
    recording: Recording
    seed: int
    judge: Judge | None
    helpers: Helpers
    fit: Fit | None = None
    memories: tuple[np.ndarray | None, ...] = ()  # which come with that fit
    _analysis: Analysis | None = None

    def legs(self, state: State) -> list[Leg]:
        """All of them. Counting and extending have the index after the last stage's."""
        plan = self.analysis(state).plan
        stages: tuple[Any, ...] = plan.recipe.stages
        before, fit, after = [], [], [Leg("Extend", len(stages), plan.parts, self._extend)]
        for index, stage in enumerate(stages):
            leg = partial(Leg, stage.label, index, stage.steps)
            key = partial(self._key, index + 1)
            if stage.role == "before":
                before.append(leg(partial(self._prepare, stage, index), key))
            elif stage.role == "after":
                after.append(leg(partial(self._finish, stage)))
            elif not self.fit:
                fit.append(leg(partial(self._iterate, stage, index), key))
        if self.recording.talkers is None:
            key = partial(self._key, len(before), counting=True)
            before.append(Leg(COUNT, len(stages), 1, self._count, key))
        return before + fit + after

    def analysis(self, state: State) -> Analysis:
        recording = state.recording
        if not self._analysis or self._analysis.recording is not recording:
            plan = self.plan_for(recording.talkers)
            self._analysis = Analysis(plan, recording, self.seed, self._curves)
        return self._analysis

    def models(self, state: State) -> Callable[[Problem], Model]:
        """What gives the model of each part of the recording."""
        model: Any = state.model
        in_parts = self.analysis(state).plan.in_parts
        return (self.fit or model.fit).apply if in_parts else lambda _: model

    def _prepare(self, stage: BeforeFit, index: int, state: State) -> Reports:
        old = state.recording
        given: Any = np.asarray(old.samples) if stage.needs_all_audio else old.samples
        if isinstance(given, np.ndarray):
            given = given.view()
            given.flags.writeable = False
        if self.fit:
            made = stage.again(given, old.rate, self.memories[index])
        else:
            made = stage.prepare(given, old.rate)
        made = made if isinstance(made, Prepared) else Prepared(made)
        if stage.needs_all_audio:
            undo = made.undo and partial(_on_array, made.undo)
            made = made._replace(
                samples=stage.checked(made.samples, "samples", *given.shape), undo=undo
            )
        seconds = self.analysis(state).plan.excerpt_seconds
        turns = made.conversation(old.talkers, seconds) if made.conversation else None
        notices = (*made.notices, *(turns.notices if turns else ()))
        new = old.prepared(made.samples, old.rate, made.undo, notices)
        new = replace(new, memories=(*old.memories, made.memory), turns=turns or old.turns)
        new = replace(new, surveyed=old.surveyed or bool(made.conversation))
        yield Report(0, lambda: State(new))

    def _count(self, state: State) -> Reports:
        old = state.recording
        count = self.helpers.count_talkers(old, self.seed)
        notice = f"Counted {count} talker{'s' * (count > 1)}."
        recording = replace(old, talkers=count, notices=(*old.notices, notice))
        yield Report(0, lambda: State(recording))

    def _iterate(self, stage: FitStage, index: int, state: State) -> Reports:
        analysis, verdict, truth = self.analysis(state), state.verdict, None
        problem = stage.hears(analysis.problem, state.model)

        def after(progress: Progress, verdict: Verdict | None) -> State:
            alignments = state.alignments
            if progress.alignment:
                known: dict[str, Any] = {"truth": truth, "match": verdict[1]} if verdict else {}
                alignments += (replace(progress.alignment(), stage_index=index, **known),)
            return State(state.recording, progress.model(), alignments, verdict)

        count = 0
        for count, progress in enumerate(stage.run(problem, state.model) if problem else (), 1):
            if count > limits.MAX_ITERATIONS + 1:
                raise stage.fault(f"takes over {limits.MAX_ITERATIONS} iterations. Make it stop.")
            if self.judge and self._curves and progress.alignment and state.model and count == 1:
                truth = self.judge.truth(state.model, analysis)
            if self.judge and (progress.changed if self._curves else count == stage.steps):
                preview = (self._curves and progress.preview) or progress.model().preview
                verdict = self.judge.of_preview(preview(), analysis)
            elif not self._curves:
                verdict = None
            figures = (progress.log_likelihood, progress.j, progress.detail)
            yield Report(progress.iteration, partial(after, progress, verdict), verdict, *figures)
        if not (count or state.model):
            raise stage.fault("gave no sources. Yield at least once.")

    def _extend(self, state: State) -> Reports:
        """Carry the fit to the whole recording, in as many steps as the plan has parts."""
        source: Any = self.fit or state.model
        check_output(source.talkers, state.recording, self.analysis(state).plan.recipe)
        synthesis = Synthesis(self.analysis(state), self.helpers.widen)
        for part, audio in enumerate(synthesis.in_parts(self.models(state), source.talkers), 1):
            if not synthesis.analysis.plan.parts:
                return replace(state, audio=audio)
            yield self._report(part, state, audio)

    def _finish(self, stage: AfterFit, state: State) -> Reports:
        assert state.audio is not None
        given = stage.finish(np.array(state.audio), self.rate)
        audio = stage.checked(given, "images", None, *state.audio.shape[1:])
        yield self._report(0, state, audio.astype(state.audio.dtype, copy=False))

    def _report(self, iteration: int, state: State, audio: Tracks | None) -> Report:
        verdict = self.judge.of_audio(audio) if self.judge and audio is not None else None
        return Report(iteration, lambda: replace(state, audio=audio), verdict)

    @property
    def _curves(self) -> bool:
        return bool(self.judge and self.judge.curves)

    @cached_property
    def _digest(self) -> tuple[object, ...]:
        recording = self.recording
        digest = hashlib.sha256(recording.samples[:].data)
        if self.judge:
            digest.update(np.asarray(self.judge.references).data)
        channels = (recording.samples.shape, recording.restore.tobytes(), recording.notices)
        return digest.digest(), recording.rate, recording.scale, channels

    def _key(self, count: int, state: State, counting: bool = False) -> object:
        """All that decides what the first stages give. A class defined again is another."""
        plan = self.analysis(state).plan
        stages = tuple((type(stage), repr(dict(stage))) for stage in plan.recipe.stages[:count])
        common = tuple(getattr(plan.recipe, name) for name in COMMON)
        choices = (self.recording.talkers, self.seed, plan.excerpt_seconds, counting, self._curves)
        return self._digest, choices, common, stages


def _on_array(undo: Undo, sound: Sound) -> np.ndarray:
    return np.asarray(undo(np.array(sound)))
