"""The explorer as Python sees it, in a notebook or on a server."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import panel as pn
from numpy.typing import ArrayLike

from unweave import Method, Recipe, Result
from unweave.io.recording import check_recording

from . import lessons as lesson_files
from .lessons import Lesson
from .page import TICK_MS, Page
from .state.setups import OPENING
from .state.takes import Draft
from .state.uploads import Sound, Uploads
from .state.workspace import Workspace
from .views.layout import Layout


class Explorer(pn.viewable.Viewer):
    """The explorer on the demo, or on a `mixture` (samples, channels) of your own.

    `recipe` is a preset's name, a `Recipe` or a `Method`. `references` holds an array per source.
    `settings` are those of a link, such as `lags`, `mu` or `seed`. `height` is a CSS length.

    >>> explorer = Explorer(mixture, rate, n_sources=3, references=images)
    >>> explorer  # displays it; press Run
    >>> explorer.result.images
    """

    def __init__(
        self,
        mixture: ArrayLike | None = None,
        rate: int = 0,
        n_sources: int | None = None,
        recipe: Method | Recipe | str = "default",
        *,
        references: np.ndarray | Sequence[ArrayLike] | None = None,
        lessons: Sequence[Lesson] | None = None,
        height: str = "780px",
        **settings: Any,
    ) -> None:
        super().__init__()
        setup, uploads, channels = OPENING.replace(n_sources=n_sources), Uploads(), 2
        if mixture is not None:
            channels = len(check_recording(mixture, rate).used)
            setup = setup.change(scene="file")
            uploads = _from_arrays(mixture, int(rate), () if references is None else references)
        if isinstance(recipe, Recipe):
            setup = setup.with_recipe(recipe, channels)
        else:
            setup = setup.replace(method=Method.of(recipe))
        work = Workspace(Draft(setup.change(**settings), uploads))
        self.page = Page(work, lesson_files.bundled() if lessons is None else lessons, height)
        self.layout = Layout(self.page)
        self.page.refresh()

    @property
    def result(self) -> Result | None:
        """The run that is shown."""
        shown = self.page.work.shown
        return shown.result if shown else None

    @property
    def results(self) -> dict[str, Result]:
        """The finished runs, by their titles."""
        records = self.page.work.history.records
        return {record.title: record.outcome for record in records if record.outcome.finished}

    def run(self) -> None:
        """Press Run. This returns at once, and the run goes on in the background."""
        self.page.act("run", self.page.work.run)

    def wait(self) -> None:
        """Block until the scene is ready, and any run or sweep has ended or paused."""
        while self.page.tick():
            time.sleep(TICK_MS / 4000)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        self.wait()  # a notebook misses what changes before the output has appeared
        return super()._repr_mimebundle_(include, exclude)

    def __panel__(self) -> pn.Column:
        return self.page.root


def _from_arrays(mixture: ArrayLike, rate: int, references: Any) -> Uploads:
    def sound(audio: ArrayLike, name: str) -> Sound:
        samples = np.array(audio, np.float32)
        return Sound(samples.reshape(len(samples), -1), rate, (name,))

    sources = (sound(image, f"reference {n}") for n, image in enumerate(references, start=1))
    return Uploads(sound(mixture, "Recording"), tuple(sources))
