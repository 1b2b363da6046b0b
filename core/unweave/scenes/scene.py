"""A mixture together with what is known about it."""

from dataclasses import dataclass

import numpy as np

from unweave.scenes.room import Room


@dataclass(frozen=True, eq=False)
class Scene:
    """A mixture and, where known, each source's image. The last three fields are for rooms."""

    mixture: np.ndarray  # (samples, channels)
    rate: int
    references: np.ndarray | None = None  # (sources, samples, channels)
    name: str = "Recording"
    room: Room | None = None
    measured_rt60: float | None = None  # s
    impulse_responses: np.ndarray | None = None  # (sources, taps, channels)

    def arrays(self) -> list[np.ndarray]:
        return [value for value in vars(self).values() if isinstance(value, np.ndarray)]
