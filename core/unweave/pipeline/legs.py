"""A separation as the legs that a run goes through, each from one `State` to the next."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from .. import limits
from ..io.recording import Recording
from .analysis import Analysis
from .checks import check_output
from .judge import Judge, Verdict
from .model import Fit, Model
from .plan import Plan
from .problem import Problem
from .recipe import COMMON
from .stage import AfterFit, BeforeFit, FitStage, Prepared, Progress
from .state import Leg, Report, Reports, State
from .synthesis import Synthesis, Widen


@dataclass
class Separation:
    """A recipe on a recording. Given a `fit`, it leaves out the stages that would make one."""

    plan: Plan
    mixture: np.ndarray  # as it was given
    rate: int  # of the mixture
    recording: Recording
    seed: int
    judge: Judge | None
    widen: Widen
    fit: Fit | None = None
    _analysis: Analysis | None = None

    def legs(self) -> list[Leg]:
        stages: tuple[Any, ...] = self.plan.recipe.stages
        before, after = [], [Leg("Extend", len(stages), self.plan.parts, self._extend)]
        for index, stage in enumerate(stages):
            leg = partial(Leg, stage.label, index, stage.steps)
            key = partial(self._key, index)
            if stage.role == "before":
                before.append(leg(partial(self._prepare, stage), key))
            elif stage.role == "after":
                after.append(leg(partial(self._finish, stage)))
            elif not self.fit:
                before.append(leg(partial(self._iterate, stage, index), key))
        return before + after

    def analysis(self, state: State) -> Analysis:
        if not self._analysis or self._analysis.recording is not state.recording:
            self._analysis = Analysis(self.plan, state.recording, self.seed, bool(self.judge))
        return self._analysis

    def models(self, state: State) -> Callable[[Problem], Model]:
        """What gives the model of each part of the recording."""
        model: Any = state.model
        return (self.fit or model.fit).apply if self.plan.in_parts else lambda _: model

    def _prepare(self, stage: BeforeFit, state: State) -> Reports:
        old = state.recording
        given = stage.prepare(old.samples.copy(), old.rate)
        samples, undo, notices = given if isinstance(given, Prepared) else Prepared(given)
        samples = stage.checked(samples, "samples", *old.samples.shape)
        recording = old.prepared(samples, old.rate, undo, notices)
        yield Report(0, lambda: State(recording))

    def _iterate(self, stage: FitStage, index: int, state: State) -> Reports:
        analysis, verdict, truth = self.analysis(state), state.verdict, None

        def after(progress: Progress, verdict: Verdict | None) -> State:
            alignments = state.alignments
            if progress.alignment:
                known: dict[str, Any] = {"truth": truth, "match": verdict[1]} if verdict else {}
                alignments += (replace(progress.alignment(), stage_index=index, **known),)
            return State(state.recording, progress.model(), alignments, verdict)

        count = 0
        for count, progress in enumerate(stage.run(analysis.problem, state.model), start=1):
            if count > limits.MAX_ITERATIONS + 1:
                raise stage.fault(f"takes over {limits.MAX_ITERATIONS} iterations. Make it stop.")
            if self.judge and progress.alignment and state.model and count == 1:
                truth = self.judge.truth(state.model, analysis)
            if self.judge and progress.changed:
                verdict = self.judge.of_preview(
                    (progress.preview or progress.model().preview)(), analysis
                )
            figures = (progress.log_likelihood, progress.j, progress.detail)
            yield Report(progress.iteration, partial(after, progress, verdict), verdict, *figures)
        if not (count or state.model):
            raise stage.fault("gave no sources. Yield at least once.")

    def _extend(self, state: State) -> Reports:
        """Carry the fit to the whole recording, in as many steps as the plan has parts."""
        source: Any = self.fit or state.model
        check_output(source.talkers, state.recording)
        synthesis = Synthesis(self.analysis(state), self.widen)
        for part, audio in enumerate(synthesis.in_parts(self.models(state), source.talkers), 1):
            if not self.plan.parts:
                return replace(state, audio=audio)
            yield self._report(part, state, audio)

    def _finish(self, stage: AfterFit, state: State) -> Reports:
        assert state.audio is not None
        given = stage.finish(state.audio.copy(), self.rate)
        audio = stage.checked(given, "images", None, *state.audio.shape[1:])
        yield self._report(0, state, audio.astype(state.audio.dtype, copy=False))

    def _report(self, iteration: int, state: State, audio: np.ndarray | None) -> Report:
        verdict = self.judge.of_audio(audio) if self.judge and audio is not None else None
        return Report(iteration, lambda: replace(state, audio=audio), verdict)

    @cached_property
    def _digest(self) -> tuple[object, ...]:
        recording = self.recording
        digest = hashlib.sha256(recording.samples.data)
        if self.judge:
            digest.update(self.judge.references.data)
        channels = (recording.samples.shape, recording.restore.tobytes(), recording.notices)
        return digest.digest(), recording.rate, recording.scale, channels

    def _key(self, index: int) -> object:
        """All that decides what a stage gives. A class that was defined again is another."""
        plan = self.plan
        stages = tuple(
            (type(stage), repr(dict(stage))) for stage in plan.recipe.stages[: index + 1]
        )
        common = tuple(getattr(plan.recipe, name) for name in COMMON)
        return self._digest, plan.sources, plan.excerpt_seconds, self.seed, common, stages
