"""The parameters θ of eq. 15 in every bin, and the multi-frame Wiener filter that they define."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...pipeline.model import Fit, Model, reorder, share_out
from ...pipeline.problem import Problem, Whitening, apply
from ...simd.matrices import pack, unpack
from ...simd.memory import padded, zeros
from .clustering import cluster
from .evaluation import evaluate
from .lags import Band, Layout, band, layout
from .powers import FLOOR, Pooling, average

UNPOOLED = Pooling()
GAP_NOISE = 0.2  # in a wholly missing frame, relative to the mixture's mean power
NEW_LAG = 0.1  # a new lag's block starts at this share of Ā's mean diagonal


class Evaluation(NamedTuple):
    """The results of the kernel `evaluate`."""

    log_likelihood: np.ndarray
    numerators: np.ndarray
    denominators: np.ndarray
    images: np.ndarray


@dataclass(frozen=True)
class FcaModel(Model):
    """A model of whitened spectra. The arrays have the shapes that `windows` describes."""

    x: np.ndarray
    whitening: Whitening
    powers: np.ndarray
    covariances: np.ndarray
    beta: float
    gaps: np.ndarray  # (T): silence is no evidence that a sound had no echo, so it counts as noise
    lags: tuple[int, ...] = ()
    pooling: Pooling = UNPOOLED
    noise: int = 0
    owners: tuple[int, ...] = ()  # as in `Turns`, if the kernels' sources are seats

    @classmethod
    def clustered(cls, problem: Problem, guess: np.ndarray, steps: int, noise: int = 0) -> Self:
        """A single-frame model from `steps` of clustering, given posteriors (N, T, F) to start."""
        whitening = problem.whitening.first(problem.components)
        x = whitening(problem.spectra)
        return cls(x, whitening, *cluster(x, guess, steps), problem.beta, problem.gaps, noise=noise)

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """The first arguments of both kernels."""
        gaps = np.concatenate([self.gaps, np.ones(self.reach, np.float32)])
        return self.x, self.powers, self.covariances, self.beta + GAP_NOISE * gaps

    @property
    def sources(self) -> int:
        return self.noise + (1 + max(self.owners) if self.owners else len(self.powers) - self.noise)

    @property
    def guided(self) -> bool:
        return bool(self.owners)

    @property
    def reach(self) -> int:
        return max(self.lags, default=0)

    @property
    def frames(self) -> int:
        return self.x.shape[1] - self.reach

    @property
    def bins(self) -> int:
        return self.whitening.colour.shape[-1]

    @property
    def size(self) -> int:
        """D, the length of the multi-frame vector."""
        return len(self.x) * (1 + len(self.lags))

    @property
    def layout(self) -> Layout:
        return layout(self.lags, len(self.x))

    @property
    def band(self) -> Band:
        return band(self.lags, len(self.x))

    def with_lags(self, lags: tuple[int, ...]) -> Self:
        """A copy for another lag set, which keeps the blocks of the lags that both have."""
        channels, reach = len(self.x), max(lags, default=0)
        x = zeros((channels, self.frames + reach, self.bins), np.complex64)
        x[:, : self.frames] = self.x[:, : self.frames]
        powers = zeros((len(self.powers), self.frames + 2 * reach, self.bins))
        common = min(reach, self.reach)
        powers[:, reach - common : reach + self.frames + common] = self.powers[
            :, self.reach - common : self.reach + self.frames + common
        ]
        np.maximum(powers, FLOOR, out=powers)

        old = unpack(self.covariances)
        level = NEW_LAG * np.einsum("niif->nf", old).real / self.size
        new = np.eye(channels * (1 + len(lags)), dtype="c8")[..., None] * level[:, None, None]
        to, source = (
            np.repeat(np.isin((0, *a), (0, *b)), channels).nonzero()[0]
            for a, b in ((lags, self.lags), (self.lags, lags))
        )
        new[:, to[:, None], to] = old[:, source[:, None], source]
        return replace(self, x=x, powers=powers, covariances=pack(new), lags=lags)

    def pooled(self, pooling: Pooling) -> Self:
        """The model with its powers averaged across bins, after moving their level into Ā."""
        if self.pooling.covers(pooling):
            return replace(self, pooling=pooling)
        level = np.maximum(self.powers.mean(axis=1, keepdims=True), FLOOR)
        powers, covariances = padded(self.powers / level), padded(self.covariances * level)
        average(powers, pooling, self.bins)
        return replace(self, powers=powers, covariances=covariances, pooling=pooling)

    def blank_evaluation(self, outputs: int, statistics: bool = True) -> Evaluation:
        sums = self.powers.shape if statistics else (0, 0, self.bins)
        images = zeros((len(self.powers), outputs, *self.x.shape[1:]), np.complex64)
        return Evaluation(zeros((self.bins,)), zeros(sums), zeros(sums), images)

    def evaluate(self, into: Evaluation, fitted: int = 0, early: bool = False) -> None:
        colour = padded(self.whitening.colour[: into.images.shape[1]])
        lags, views, rows, _ = self.layout
        evaluate(*self.arrays, lags, views, rows, *self.band, fitted, colour, early, *into)

    def averaged(self, sums: np.ndarray) -> np.ndarray:
        """An evaluation's images, changed in place: each frame the mean of the windows with it."""
        if self.lags:
            copies = np.searchsorted((0, *self.lags), np.arange(sums.shape[2]), side="right")
            sums.view(np.float32)[...] *= (1 / copies[:, None]).astype(np.float32)
        images = sums[:, :, : self.frames, : self.bins]
        # What the model took for noise at the edge of a gap is sound that the sources must keep.
        edges = np.flatnonzero((self.gaps > 0) & (self.gaps < 1))
        observed = apply(self.whitening.colour[: images.shape[1]], self.x[:, edges, : self.bins])
        images[:, :, edges] = share_out(images[:, :, edges], observed)
        return by_talker(images, self.owners)

    def images(self, channels: int | None = None) -> np.ndarray:
        """Eq. 21's means, summed over k: (sources, channels, frames, bins)."""
        evaluation = self.blank_evaluation(channels or len(self.whitening.colour), statistics=False)
        self.evaluate(evaluation)
        return self.averaged(evaluation.images)

    def early(self) -> np.ndarray:
        """The part of `images` that arrives within a sound's own frame."""
        evaluation = self.blank_evaluation(len(self.whitening.colour), statistics=False)
        self.evaluate(evaluation, early=True)
        return by_talker(evaluation.images[:, :, : self.frames, : self.bins], self.owners)

    def reordered(self, order: np.ndarray) -> Self:
        powers, covariances = (padded(reorder(a, order)) for a in (self.powers, self.covariances))
        return replace(self, powers=powers, covariances=covariances, pooling=UNPOOLED)

    def renumbered(self, order: np.ndarray) -> Self:
        if self.owners:
            return replace(self, owners=tuple(np.argsort(order)[list(self.owners)].tolist()))
        every = [*order, *range(len(order), self.sources)]
        return replace(
            self, powers=padded(self.powers[every]), covariances=padded(self.covariances[every])
        )

    def copy(self) -> Self:
        """One that an `Estimator` of this model leaves alone."""
        return replace(self, powers=padded(self.powers), covariances=padded(self.covariances))

    def make_fit(self) -> Fit:
        from .fit import FcaFit  # which makes models in turn

        return FcaFit.of(self)


def by_talker(values: np.ndarray, owners: tuple[int, ...]) -> np.ndarray:
    """(seats and noise, ...) with the seats of each talker added up."""
    if owners == tuple(range(len(owners))):
        return values
    seats = np.array(owners)
    talkers = [values[: len(seats)][seats == n].sum(axis=0) for n in range(1 + seats.max())]
    return np.array([*talkers, *values[len(seats) :]])
