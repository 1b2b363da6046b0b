"""What a run gives back: a step per iteration, and a result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import __version__
from ..confidence import DOUBTFUL, confidence
from ..dry import dry_voices
from ..io.streams import Sound, Stream, Tracks, keep, mapped, summed
from ..metrics import Scores
from .alignment import Alignment
from .missing import Imported
from .recipe import Recipe

if TYPE_CHECKING:
    from .model import Fit
    from .separator import Separator

COUNT = "Count"  # the `stage` of the step that counts the talkers


@dataclass(frozen=True, eq=False)
class Step:
    """The state after one iteration. A figure that does not apply is None."""

    index: int  # within the run, from 0
    total: int  # how many steps the whole run is expected to have
    stage: str  # such as "MU {0,2,4}"
    stage_index: int
    iteration: int  # within the stage; 0 is the state that it starts from
    segment: int  # changes where the figures stop being comparable, so a plot breaks its line
    log_likelihood: float | None  # per dimension
    j: float | None  # J(D), as a mean correlation
    sdr: np.ndarray | None  # in dB, one per source; NaN for a source without a reference
    seconds: float  # spent computing so far
    reused: bool = False  # taken from a `StageCache`


@dataclass(frozen=True, eq=False)
class Details:
    """What a result computes only when asked. A fit with covariances fills the last three."""

    alignments: tuple[Alignment, ...] = ()  # one per alignment stage
    frequencies: np.ndarray | None = None  # (bins,) in Hz
    lags: tuple[int, ...] = ()  # of the covariances' blocks, after 0
    covariances: np.ndarray | None = None  # Ā between the microphones: (bins, sources, D, D)

    @classmethod
    def of(cls, alignments: tuple[Alignment, ...], fit: "Fit | None", bin_hz: float) -> "Details":
        lags, covariances = fit.spatial_covariances() if fit else ((), None)
        if covariances is None:
            return cls(alignments)
        return cls(alignments, bin_hz * np.arange(len(covariances)), lags, covariances)

    @property
    def energy_by_lag(self) -> np.ndarray | None:
        """The share of each source's energy in each diagonal block of Ā: (sources, 1 + lags)."""
        if self.covariances is None:
            return None
        diagonal = np.einsum("fnii->ni", self.covariances).real
        energy = diagonal.reshape(len(diagonal), 1 + len(self.lags), -1).sum(axis=2)
        return energy / energy.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Result:
    """Separated sources, and how they came about.

    Its audio stays on disk if the mixture was there. `images` and the like are always arrays.
    """

    tracks: Tracks = field(repr=False)
    rest: Sound = field(repr=False)
    rate: int
    recipe: Recipe
    seed: int
    steps: tuple[Step, ...] = field(repr=False)
    scores: Scores | None  # the measures of each source, given references
    mixture_sdr: np.ndarray | None  # the unprocessed mixture against each source's reference
    notices: tuple[str, ...]
    seconds: float
    has_parts: bool  # whether there are `early` and `late`
    make_early: Callable[[], Tracks | None] = field(repr=False)
    make_details: Callable[[], Details] = field(repr=False)
    make_separator: Callable[[], "Separator | None"] = field(repr=False)
    version: str | None = __version__  # of Unweave, which computed it

    @property
    def images(self) -> np.ndarray:
        """(sources, samples, channels), at the input's scale."""
        return np.asarray(self.tracks)

    @property
    def noise(self) -> np.ndarray:
        """(samples, channels): the mixture less all images."""
        return np.asarray(self.rest)

    @property
    def finished(self) -> bool:
        """False for a snapshot taken before the run's last step."""
        return len(self.steps) == self.steps[-1].total

    @property
    def counted(self) -> bool:
        """Whether the number of talkers was counted, and not given."""
        return any((s.stage, s.stage_index) == (COUNT, len(self.recipe.stages)) for s in self.steps)

    @property
    def imported(self) -> bool:
        """Whether its sources come from another program."""
        return isinstance(self.recipe.stages[0], Imported)

    @property
    def sdr_improvement(self) -> np.ndarray | None:
        if self.scores is None or self.mixture_sdr is None:
            return None
        return self.scores.sdr - self.mixture_sdr

    @cached_property
    def early_tracks(self) -> Tracks | None:
        return self.make_early() if self.has_parts else None

    @property
    def early(self) -> np.ndarray | None:
        """The direct sound and first echoes in `images`; None unless the model has lags."""
        return None if self.early_tracks is None else np.asarray(self.early_tracks)

    @property
    def late(self) -> np.ndarray | None:
        """The rest of `images`: the reverberation."""
        return None if self.early is None else self.images - self.early

    @cached_property
    def dry_tracks(self) -> Tracks:
        return dry_voices(self.tracks, self.rate)

    @property
    def dry(self) -> np.ndarray:
        """The voices in mono, without late reverberation: (sources, samples)."""
        return np.asarray(self.dry_tracks)

    @cached_property
    def confidence(self) -> np.ndarray:
        """How cleanly each source seems to be separated, from 0 to 1, without references."""
        return confidence(self.tracks, self.rest, self.rate)

    @property
    def doubtful(self) -> np.ndarray:
        return self.confidence < DOUBTFUL

    @cached_property
    def details(self) -> Details:
        return self.make_details()

    @property
    def alignments(self) -> tuple[Alignment, ...]:
        return self.details.alignments

    @cached_property
    def separator(self) -> "Separator | None":
        """Separates more audio of the same scene. None before the first stage of the fit."""
        return self.make_separator()

    def __getstate__(self) -> dict[str, Any]:
        """Results cross process boundaries whole, so what is lazy is computed first."""
        lazy = {name: getattr(self, name) for name in ("early_tracks", "details", "separator")}
        makers = dict.fromkeys(("make_early", "make_details", "make_separator"))
        return {**vars(self), **lazy, **makers}


def rest_of(mixture: Sound, images: Tracks) -> Sound:
    """What the images lack of the mixture, as precisely as either is given."""
    rest = mapped(np.subtract, mixture, summed(images))
    return rest if isinstance(mixture, Stream) else keep(rest)  # an array may be changed later
