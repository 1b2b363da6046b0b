"""Two frequency bins side by side: their frames, and the sources that the model gives them to."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from unweave import Recipe, Result
from unweave.charts import Chart
from unweave.charts.bins import Frames
from unweave.pipeline.excerpt import Excerpt
from unweave.pipeline.glimpse import Glimpse

from ..components.fields import number
from ..components.form import Control, text
from ..palette import Look
from ..state.history import Sight
from ..state.takes import Take
from .base import Tab

_USUAL = (1500.0, 2500.0)  # Hz
_SECONDS = 24  # of a long recording, if the run has no excerpt of its own


class OneBin(Tab):
    title = "One bin"
    follows = "estimates"

    def controls(self) -> Iterator[Control]:
        if not self.work.draft.take:
            yield text("about bin", "There is no sound to show yet.", "empty grow")
            return
        colours = (
            "Its colour is the source that it is given to"
            if self.sight
            else "Press Run to colour them"
        )
        about = (
            "Each dot is one moment at one frequency, placed by how microphone 2 differs from "
            f"microphone 1. {colours}. Click the left picture to choose another frequency."
        )
        yield text("about bin", about, "hint grow")
        for side, label in enumerate(("Bins at", "and (Hz)")):
            look: dict[str, Any] = {
                "tip": "The frequency of a bin that is shown.",
                "style": "short",
            }
            value = round(self._picked[side])
            yield number(
                f"bin {side + 1}", partial(self._pick, side), value, label, 0, 96_000, **look
            )

    def draw(self) -> None:
        shown, take = self.work.shown, self.work.draft.take
        sight = shown.glimpse or shown.result if shown and shown.take is take else None
        self.paint(_charts, take, sight, self.work.recipe, self._picked)

    def on_tap(self, index: int, x: float, y: float) -> None:
        """The nearer line moves."""
        if index == 0:
            self._pick(int(np.abs(np.subtract(self._picked, 1000 * y)).argmin()), max(1000 * y, 0))

    @property
    def _picked(self) -> tuple[float, ...]:
        return tuple(self.chosen("bins", _USUAL))

    def _pick(self, side: int, hertz: float) -> None:
        self.choose("bins", (*self._picked[:side], hertz, *self._picked[side + 1 :]))


def _charts(
    look: Look, take: Take, sight: Sight | None, recipe: Recipe, picked: tuple[float, ...]
) -> list[Chart]:
    frames = _frames(take, sight, recipe)
    return [frames.spectrogram(list(picked), look.paper), *map(frames.scatter, picked)]


def _frames(take: Take, sight: Sight | None, recipe: Recipe) -> Frames:
    """A run that was opened from a file has only its audio."""
    if isinstance(sight, Glimpse):
        return Frames.of_model(sight)
    scene, used = take.scene, take.checked.used
    excerpt = Excerpt.choose(scene.mixture, scene.rate, _SECONDS)
    pair = excerpt.cut(scene.mixture).T[list(used[:2])]
    images = sight.images if isinstance(sight, Result) else ()
    voices = np.reshape([excerpt.cut(image[:, used[0]]) for image in images], (-1, pair.shape[1]))
    return Frames.of_audio(pair, voices, scene.rate, sight.recipe if sight else recipe)
