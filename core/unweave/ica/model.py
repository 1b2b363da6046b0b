"""The result of unmixing: one signal per source, and how each reaches the microphones."""

from dataclasses import dataclass

import numpy as np

from ..problem import reorder


@dataclass(frozen=True)
class Unmixed:
    outputs: np.ndarray  # Y (sources, frames, bins)
    mixing: np.ndarray  # (sources, channels, bins): the projection back of eq. 4

    def images(self, channels: int | None = None) -> np.ndarray:
        return self.mixing[:, :channels, None] * self.outputs[:, None]

    def energies(self) -> np.ndarray:
        gains = (np.abs(self.mixing) ** 2).sum(axis=1, keepdims=True)
        return gains * (self.outputs.real**2 + self.outputs.imag**2)

    def reordered(self, order: np.ndarray) -> "Unmixed":
        return Unmixed(reorder(self.outputs, order), reorder(self.mixing, order))
