"""Stages as a researcher's package would have them, one for each thing that a stage can do."""

import time
from enum import StrEnum

import numpy as np

from unweave.stages import (
    AfterFit,
    AlignmentStage,
    BeforeFit,
    Field,
    Iterations,
    Prepared,
    Sawada,
    SeparationStage,
)


class Hiss(SeparationStage):
    """Take a tenth of every source for noise."""

    kind = "hiss"
    noise = 1

    def separate(self, heard):
        yield np.concatenate([0.9 * heard.previous, 0.1 * heard.spectra[:, None]], axis=1)


class Merge(SeparationStage):
    """Join the last two sources."""

    kind = "merge"

    def separate(self, heard):
        images = heard.previous
        yield np.concatenate([images[:, :-2], images[:, -2:].sum(axis=1, keepdims=True)], axis=1)


class Shuffle(AlignmentStage):
    """Takes `taken` steps, whatever its `iterations` say."""

    kind = "shuffle"
    iterations: Iterations = 3
    taken: int = 3

    def align(self, bins):
        count, sources, _ = bins.activities.shape
        for _ in range(self.taken):
            yield bins.rng.permuted(np.tile(np.arange(sources), (count, 1)), axis=1)


class Delay(BeforeFit):
    kind = "delay"
    samples: int = 5

    def prepare(self, samples, rate):
        def shifted(audio, by):
            return np.c_[audio[:, 0], np.roll(audio[:, 1], by)]

        return Prepared(
            shifted(samples, self.samples), lambda x: shifted(x, -self.samples), ("Shifted.",)
        )


class Loudest(AfterFit):
    kind = "loudest"

    def finish(self, images, rate):
        return images[[images.std(axis=(1, 2)).argmax()]]


class Mood(StrEnum):
    CALM = "calm"
    WILD = "wild"


class Fussy(Sawada):
    """Has a field of every type."""

    kind = "fussy"
    note: str = "<b>"
    weights: list[float] = Field(default=[1.0, 2.5])
    mood: Mood = Mood.CALM
    rate: float | None = Field(default=None, gt=0)
    table: dict[str, int] = Field(default={"a": 1})


class Endless(SeparationStage):
    """Outlasts any test."""

    kind = "endless"

    def separate(self, heard):
        bins, frames, _ = heard.spectra.shape
        masks = heard.rng.dirichlet(np.ones(heard.sources), (bins, frames)).mT
        while True:
            time.sleep(0.05)
            yield masks, 1.0
