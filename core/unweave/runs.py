"""The one loop that executes a recipe. The app, the command line and sweeps all consume it."""

import hashlib
import os
import time
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import blas, limits
from .alignment.execute import execute_manifold, execute_sawada
from .alignment.record import Alignment, Recorder, true_sources
from .cache import FinishedStage, StageCache
from .fca import fit, reseed
from .fca.model import FcaModel
from .ica import baselines, fdica
from .metrics import Scorer
from .plan import Plan, check_whole_number
from .presets import resolve
from .problem import Model, Problem
from .recipes import Recipe
from .recording import check_recording, check_references
from .results import Details, Result, Step
from .simd.threads import compile_all
from .stages import Baseline, Fca, Fdica, Manifold, Reseed, Sawada

# A generator of `Progress` for each kind of stage, given the stage, problem and previous model.
EXECUTORS: dict[type, Callable[..., Any]] = {
    Fca: fit.execute,
    Fdica: fdica.execute,
    Baseline: baselines.execute,
    Sawada: execute_sawada,
    Manifold: execute_manifold,
    Reseed: reseed.execute,
}


def compile_kernels(on_compile: Callable[[], object] | None = None) -> None:
    """Get the kernels ready now, and not during the first run.

    They are compiled once per installation; `on_compile` is called when that begins.
    """
    compile_all(on_compile)


class Run:
    """A separation in progress: an iterator of `Step`s that computes only when advanced.

    Make one with `run`. Use it from one thread at a time.
    """

    def __init__(
        self, plan: Plan, references: np.ndarray | None, seed: int, cache: StageCache | None
    ) -> None:
        self.recipe = plan.recipe
        self.notices = plan.recording.notices
        self.total = plan.recipe.steps + plan.parts
        self.steps: list[Step] = []
        self._plan, self._references, self._seed, self._cache = plan, references, seed, cache
        self._model: Callable[[], Model]  # the current one, from the first step on
        self._alignments: dict[int, Callable[[], Alignment]] = {}
        self._images: np.ndarray | None = None  # of the whole recording, once they are complete
        self._seconds = 0.0
        self._started = 0.0
        self._loop = self._execute()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Step:
        with self._working():
            self.steps.append(next(self._loop))
        return self.steps[-1]

    def close(self) -> None:
        """Stop early. `snapshot` still works."""
        self._loop.close()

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
        if not self.steps:
            next(self)
        plan, scores, mixture_sdr = self._plan, None, None
        with self._working():
            model = self._model()
            if isinstance(model, FcaModel) and len(self.steps) < self.recipe.steps:
                model = model.with_lags(model.lags)  # a copy, as the stage works in place
            complete = self._images is not None
            images = _render(plan, model, complete) if self._images is None else self._images
            if self._references is not None:
                scores = self._whole_scorer.scores(images[..., plan.recording.used[0]])
                unprocessed = self._whole_scorer.mixture_sdr(plan.recording.samples[:, 0])
                mixture_sdr = np.where(scores.match >= 0, unprocessed[scores.match], np.nan)
            alignments = self.alignments()
        has_lags = isinstance(model, FcaModel) and model.lags
        return Result(
            images=images,
            rate=plan.recording.rate,
            recipe=self.recipe,
            seed=self._seed,
            steps=tuple(self.steps),
            scores=scores,
            mixture_sdr=mixture_sdr,
            notices=self.notices,
            seconds=self._seconds,
            make_early=partial(_render, plan, model, complete, True) if has_lags else lambda: None,
            make_details=partial(_details, model, alignments, self._problem.bin_hz),
        )

    def alignments(self) -> tuple[Alignment, ...]:
        """What the alignment stages have done so far. Much cheaper than a `snapshot`."""
        return tuple(alignment() for alignment in self._alignments.values())

    @contextmanager
    def _working(self) -> Iterator[None]:
        self._started = time.perf_counter()
        with blas.single_threaded():
            try:
                yield
            finally:
                self._seconds += time.perf_counter() - self._started

    def _execute(self) -> Generator[Step, None, None]:
        model: Any = None
        for index in range(len(self.recipe.stages)):
            finished = self._cache.get(self._key(index)) if self._cache else None
            if finished:
                yield from self._replay(index, finished)
            else:
                finished = yield from self._execute_stage(index, model)
                if self._cache:
                    self._cache.put(self._key(index), finished)
            model = finished.model
        yield from self._extend(model)

    def _execute_stage(self, index: int, previous: Model) -> Generator[Step, None, FinishedStage]:
        stage, first = self.recipe.stages[index], len(self.steps)
        sdr = self.steps[-1].sdr if self.steps else None
        truth = None
        with closing(EXECUTORS[type(stage)](stage, self._problem, previous)) as reports:
            for report in reports:
                self._model = report.model
                if report.alignment:
                    if self._references is not None and truth is None:
                        truth = self._truth(previous)
                    self._alignments[index] = partial(
                        Recorder.alignment, report.alignment, index, truth
                    )
                if self._references is not None and report.preview:
                    estimates = self._plan.stft.inverse(
                        report.preview(), self._plan.excerpt.samples
                    )
                    sdr = self._scorer.sdr(estimates)[0]
                label = f"{stage.label} {report.detail}".strip()
                yield self._step(
                    label, index, report.iteration, sdr, report.log_likelihood, report.j
                )
        alignment = self._alignments[index]() if index in self._alignments else None
        return self._settle(
            index, FinishedStage(self._model(), tuple(self.steps[first:]), alignment)
        )

    def _replay(self, index: int, finished: FinishedStage) -> Iterator[Step]:
        self._settle(index, finished)
        for step in finished.steps:
            yield replace(step, total=self.total, seconds=self._elapsed, reused=True)

    def _settle(self, index: int, finished: FinishedStage) -> FinishedStage:
        self._model = lambda: finished.model
        if alignment := finished.alignment:
            self._alignments[index] = lambda: alignment
        return finished

    def _extend(self, model: Model) -> Iterator[Step]:
        """Carry the fit to the whole recording, in as many steps as the plan has parts."""
        plan, images = self._plan, self._plan.blank()
        for part, _ in enumerate(plan.render(model, images), start=1):
            sdr = None
            if part >= plan.parts:
                self._images = images
                if plan.parts and self._references is not None:
                    sdr = self._whole_scorer.sdr(images[..., plan.recording.used[0]])[0]
            if plan.parts:
                yield self._step("Extend", len(self.recipe.stages), part, sdr)

    def _step(
        self,
        label: str,
        index: int,
        iteration: int,
        sdr: np.ndarray | None,
        log_likelihood: float | None = None,
        j: float | None = None,
    ) -> Step:
        segment = 0
        if self.steps:
            last = self.steps[-1]
            same = (last.stage, last.stage_index) == (label, index) and last.iteration < iteration
            segment = last.segment + (not same)
        place = (len(self.steps), self.total, label, index, iteration, segment)
        return Step(*place, log_likelihood, j, sdr, self._elapsed)

    @property
    def _elapsed(self) -> float:
        return self._seconds + time.perf_counter() - self._started

    @cached_property
    def _problem(self) -> Problem:
        return self._plan.problem(self._seed, scored=self._references is not None)

    @cached_property
    def _heard_references(self) -> np.ndarray:
        assert self._references is not None
        return self._plan.excerpt.cut(self._references)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._heard_references)

    @cached_property
    def _whole_scorer(self) -> Scorer:
        assert self._references is not None
        return self._scorer if self._plan.excerpt.whole else Scorer(self._references)

    @cached_property
    def _reference_spectra(self) -> np.ndarray:
        references = self._heard_references
        peaks = np.abs(references).max(axis=1, keepdims=True)
        spectra = self._plan.stft.forward(references / np.where(peaks > 0, peaks, 1))
        return spectra[..., : self._problem.bins]

    def _truth(self, model: Model) -> np.ndarray | None:
        if len(self._reference_spectra) != self._plan.sources:
            return None
        return true_sources(model.images(1)[:, 0], self._reference_spectra)

    @cached_property
    def _digest(self) -> bytes:
        digest = hashlib.sha256(self._plan.recording.samples.data)
        if self._references is not None:
            digest.update(self._references.data)
        return digest.digest()

    def _key(self, index: int) -> Hashable:
        plan = self._plan
        so_far = self.recipe.model_copy(update={"stages": self.recipe.stages[: index + 1]})
        audio = (self._digest, plan.recording.samples.shape, plan.recording.rate, plan.excerpt)
        return (*audio, plan.sources, self._seed, so_far)


def _render(plan: Plan, model: Model, complete: bool, early: bool = False) -> np.ndarray:
    audio = plan.blank()
    if complete:
        list(plan.render(model, audio, early))
    else:
        plan.render_excerpt(model, audio, early)
    return audio


def _details(model: Model, alignments: tuple[Alignment, ...], bin_hz: float) -> Details:
    if not isinstance(model, FcaModel):
        return Details(alignments)
    frequencies = bin_hz * np.arange(model.bins)
    return Details(alignments, frequencies, model.lags, model.spatial_covariances())


def run(
    mixture: ArrayLike,
    rate: int,
    n_sources: int,
    recipe: Recipe | str | os.PathLike[str] = "default",
    *,
    lags: Sequence[int] | None = None,
    seed: int = 0,
    references: np.ndarray | Sequence[ArrayLike] | None = None,
    reference_rate: int | Sequence[int] | None = None,
    cache: StageCache | None = None,
) -> Run:
    """Check the input and return the `Run`, which yields a `Step` per iteration.

    `mixture` is (samples, channels). `recipe` is a preset's name, a JSON file or a `Recipe`, and
    `lags` replaces a preset's own. `references`, one per source, are scored against but never
    steer the run; `reference_rate` is their rate if it is not the mixture's. Raises `InputError`.

    >>> steps = run(scene.mixture, scene.rate, n_sources=3, references=scene.references)
    >>> for step in steps:
    ...     print(step.stage, step.log_likelihood, step.j, step.sdr)
    >>> steps.result().images
    """
    sources = check_whole_number(n_sources, 1, limits.MAX_SOURCES, "The source count", "n_sources")
    seed = check_whole_number(seed, 0, 2**32 - 1, "The seed", "seed")
    with blas.single_threaded():
        recording = check_recording(mixture, rate)
    plan = Plan(recording, resolve(recipe, lags, sources, len(recording.used)), sources)
    if references is None:
        return Run(plan, None, seed, cache)
    return Run(plan, check_references(references, recording, reference_rate), seed, cache)


def separate(
    mixture: ArrayLike,
    rate: int,
    n_sources: int,
    recipe: Recipe | str | os.PathLike[str] = "default",
    **options: Any,
) -> Result:
    """Separate `n_sources` sources from a mixture (samples, channels). Arguments as for `run`.

    >>> mixture, rate = soundfile.read("meeting.wav")
    >>> separate(mixture, rate, n_sources=3).images.shape  # (sources, samples, channels)
    (3, 48000, 2)
    """
    return run(mixture, rate, n_sources, recipe, **options).result()
