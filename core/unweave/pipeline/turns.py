"""Who speaks when in a conversation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .excerpt import Excerpt


@dataclass(frozen=True)
class Turns:
    """A seat is a place that someone speaks from. A talker who moves has several."""

    step: int  # samples from one column of `shares` to the next
    shares: np.ndarray  # (seats, columns): each seat's share of the sound; even in a pause
    owners: tuple[int, ...]  # each seat's talker, as they first speak; none if seats are missing
    excerpt: Excerpt  # in which every seat is heard

    @property
    def talkers(self) -> int:
        return 1 + max(self.owners, default=-1)

    @property
    def leads(self) -> np.ndarray:
        """`shares`, sharpened in favour of whoever has the most."""
        return self.shares**2 / (self.shares**2).sum(axis=0)

    @property
    def notices(self) -> tuple[str, ...]:
        seats = len(self.owners)
        turns = "The talkers take turns, so the fit starts from those and needs no alignment."
        moved = f"Speech comes from {seats} places, so someone is taken to have changed seat."
        return (turns,) * bool(seats) + (moved,) * (seats > self.talkers)

    def at(self, samples: np.ndarray) -> "Turns":
        """With a column for each of these moments."""
        columns = np.clip(samples // self.step, 0, self.shares.shape[1] - 1)
        return replace(self, shares=self.shares[:, columns].astype(np.float32))


# Gives the turns for a number of talkers and an excerpt's seconds, either of which may be open.
Conversation = Callable[[int | None, float | None], Turns | None]
