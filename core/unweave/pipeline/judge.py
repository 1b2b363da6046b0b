"""Scoring a run. Only this module sees the references, so that nothing else can use them."""

from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np

from ..io.recording import Recording
from ..io.streams import Stack, Tracks, pick
from ..metrics import Scorer, Scores
from ..parallel import in_parallel
from .alignment import true_sources
from .analysis import Analysis
from .excerpt import Excerpt
from .model import Model

Verdict = tuple[np.ndarray, np.ndarray]  # each source's SDR, and the index of its reference

_THREADED = 100_000  # samples from which threads save more than they cost


class Judge:
    """`references` are (R, samples), as `check_references` gives them.

    Without `curves`, it scores only the last step of each stage.
    """

    def __init__(self, references: Tracks, recording: Recording, curves: bool = True) -> None:
        self.references, self._recording, self.curves = references, recording, curves
        self._scorers: dict[Excerpt, Scorer] = {}

    def of_preview(self, spectra: np.ndarray, analysis: Analysis) -> Verdict:
        """For what the stages hear, at microphone 1: (talkers, frames, bins)."""
        excerpt = analysis.excerpt
        if not excerpt.whole and excerpt not in self._scorers:
            self._scorers[excerpt] = Scorer(self._cut(excerpt))
        scorer = self._scorer if excerpt.whole else self._scorers[excerpt]
        invert = partial(analysis.plan.stft.inverse, samples=excerpt.samples)
        long = excerpt.samples > _THREADED
        return scorer.sdr(
            Stack(in_parallel(invert, list(spectra))) if long else invert(spectra), quick=True
        )

    def of_audio(self, audio: Tracks) -> Verdict:
        return self._scorer.sdr(self._first(audio))

    def scores(
        self, audio: Tracks, measures: Iterable[str] | None = None
    ) -> tuple[Scores, np.ndarray]:
        """The measures, and the unprocessed mixture's SDR against each source's reference."""
        scores = self._scorer.scores(self._first(audio), measures)
        unprocessed = self._scorer.mixture_sdr(pick(self._recording.samples, 0))
        return scores, scores.of_references(unprocessed)

    def truth(self, model: Model, analysis: Analysis) -> np.ndarray | None:
        """Which reference each talker of each bin is closest to, if there is one for each."""
        if len(self.references) != model.talkers:
            return None
        references = self._cut(analysis.excerpt)
        peaks = np.abs(references).max(axis=1, keepdims=True)
        spectra = analysis.plan.stft.forward(references / np.where(peaks > 0, peaks, 1))
        return true_sources(model.preview(), spectra[..., : model.bins])

    def _cut(self, excerpt: Excerpt) -> np.ndarray:
        return np.array([excerpt.cut(reference) for reference in self.references])

    def _first(self, audio: Tracks) -> Stack:
        return Stack(pick(track, self._recording.used[0]) for track in audio)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.references, self._recording.rate)
