"""What stages hand on: a model of the frames that they heard, and the fit that outlasts those."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from .problem import Problem, power


class Model(ABC):
    """The sources in a problem's spectra. The last `noise` of them are no talkers."""

    noise: int = 0

    @property
    @abstractmethod
    def sources(self) -> int:
        """How many there are, noise included. A stage may change that."""

    @property
    @abstractmethod
    def bins(self) -> int:
        """How many it covers, from the lowest."""

    @property
    def guided(self) -> bool:
        """Whether all bins started from who speaks when, so that none can be out of order."""
        return False

    @abstractmethod
    def images(self, channels: int | None = None) -> np.ndarray:
        """Each source at the first `channels` microphones: (sources, channels, frames, bins)."""

    @abstractmethod
    def reordered(self, order: np.ndarray) -> "Model":
        """The model in which source n of bin f is this one's source `order[f, n]`."""

    def renumbered(self, order: np.ndarray) -> "Model":
        """The model in which talker n is this one's talker `order[n]`."""
        return self.reordered(np.tile(order, (self.bins, 1)))

    @abstractmethod
    def make_fit(self) -> "Fit":
        """What it has learnt about the scene."""

    @cached_property
    def fit(self) -> "Fit":
        return self.make_fit()

    @property
    def talkers(self) -> int:
        return self.sources - self.noise

    def itself(self) -> Self:
        """For `Progress.model`, where the model is ready made."""
        return self

    def preview(self) -> np.ndarray:
        """The talkers at microphone 1: (talkers, frames, bins)."""
        return self.images(1)[: self.talkers, 0]

    def energies(self) -> np.ndarray:
        """Each source's power over all microphones: (sources, frames, bins)."""
        return power(self.images())

    def early(self) -> np.ndarray:
        """The part of `images` that arrives within a sound's own frame."""
        return self.images()


class Fit(BaseModel):
    """What holds for any frames of a scene. Its fields, arrays or JSON, go into saved runs.

    Those may be damaged and the kernels check no bounds, so it must validate its arrays' shapes.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True
    )
    kinds: ClassVar[dict[str, type["Fit"]]] = {}
    kind: ClassVar[str]  # its name in saved runs

    noise: int = Field(default=0, ge=0)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "kind" in vars(cls):
            Fit.kinds[cls.kind] = cls

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int, int]:
        """Its sources, channels and bins."""

    @property
    def talkers(self) -> int:
        return self.shape[0] - self.noise

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in self if isinstance(value, np.ndarray)}

    @abstractmethod
    def apply(self, problem: Problem) -> Model:
        """The model of other frames, in its own bins and with the sources in the same order."""

    @staticmethod
    def require(dtype: type, shape: tuple[int, ...], *arrays: np.ndarray) -> None:
        if not all((a.dtype, a.shape) == (dtype, shape) and a.size for a in arrays):
            raise ValueError("the arrays do not fit together")

    def spatial_covariances(self) -> tuple[tuple[int, ...], np.ndarray | None]:
        """Its lags, and Ā between the microphones as (bins, talkers, D, D) if it has any."""
        return (), None


def reorder(array: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A copy of (sources, ..., bins) with the sources of bin f in `order[f]`.

    Sources and bins beyond those of `order`, which are noise and padding, stay.
    """
    result = array.copy()
    for n, chosen in enumerate(order.T):
        moved = np.flatnonzero(chosen != n)
        result[n][..., moved] = np.moveaxis(array[chosen[moved], ..., moved], 0, -1)
    return result


def share_out(images: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Add to the images, in place and by their energy, what their sum lacks of the spectra."""
    energies = images.real**2 + images.imag**2 + 1e-20
    rest = (spectra - images.sum(axis=0)) / energies.sum(axis=0)
    for image, energy in zip(images, energies, strict=True):
        image += energy * rest
    return images
