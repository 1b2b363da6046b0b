"""The whole page, for a server or a notebook."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import panel as pn
from numpy.typing import ArrayLike
from panel.io.callbacks import PeriodicCallback

from unweave import Method, Recipe, Result
from unweave.io.recording import check_recording

from . import lessons as lesson_files
from . import palette
from .lessons import Lesson
from .session import Session
from .setups import Setup
from .takes import Sound, Uploads
from .views.bar import Bar
from .views.base import column
from .views.curves import Curves
from .views.lesson import LessonCard
from .views.method import MethodControls
from .views.player import Listening
from .views.scene import SceneControls
from .views.tabs import Tabs

_TICK_MS = 94  # just over ten redraws a second: the browser shares the cores with the kernels
_BORDER = f"1px solid {palette.LINE}"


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
        setup, uploads, channels = Setup(n_sources=n_sources), Uploads(), 2
        if mixture is not None:
            channels = len(check_recording(mixture, rate).used)
            setup = setup.change(scene="file")
            uploads = _from_arrays(mixture, int(rate), () if references is None else references)
        if isinstance(recipe, Recipe):
            setup = setup.with_recipe(recipe, channels)
        else:
            setup = setup.replace(method=Method.of(recipe))
        self.session = Session(setup=setup.change(**settings), uploads=uploads)
        self._ticker = PeriodicCallback(
            callback=self._tick, period=_TICK_MS, background=True, log=False
        )
        self._page = self._lay_out(lesson_files.bundled() if lessons is None else lessons, height)
        self.session.param.watch(self._wake, ["woken", "trace", "overlaid"])
        self.session.load_scene()

    @property
    def result(self) -> Result | None:
        """The run that is shown."""
        return self.session.shown and self.session.shown.result

    @property
    def results(self) -> dict[str, Result]:
        """The finished runs, by their titles."""
        return {record.title: record.result for record in self.session.records}

    def run(self) -> None:
        """Press Run. This returns at once, and the run goes on in the background."""
        self.session.run()

    def wait(self) -> None:
        """Block until the scene is ready, and any run or sweep has ended or paused."""
        while self._tick():
            time.sleep(_TICK_MS / 1000)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        self.wait()  # a notebook misses what changes before the output has appeared
        return super()._repr_mimebundle_(include, exclude)

    def __panel__(self) -> pn.Column:
        return self._page

    def _lay_out(self, lessons: Sequence[Lesson], height: str) -> pn.Column:
        session = self.session
        tabs = Tabs(session)
        scrolling = {
            "overflow": "hidden auto",
            "scrollbar_width": "thin",
            "height": f"calc({height} - 52px)",
        }
        sidebar = column(
            SceneControls(session).form,
            MethodControls(session).form,
            flex="0 0 304px",
            gap="16px",
            padding="14px 16px",
            background="white",
            border_right=_BORDER,
            **scrolling,
        )
        main = column(
            LessonCard(session).form,
            _card(Curves(session).panel(), padding="8px 4px 2px"),
            _card(Listening(session).form, padding="8px 12px 4px"),
            _card(tabs.form, tabs.body, padding="8px 14px", gap="6px"),
            padding="0 10px 8px",
            background="#eef0f5",
            **scrolling,
        )
        body = pn.Row(sidebar, main, sizing_mode="stretch_width")
        bar = column(Bar(session, lessons).form, z_index="10")
        return column(bar, body, min_width="900px", **{"--page-height": height})

    def _wake(self, *_: object) -> None:
        if not self._ticker.running:
            self._ticker.start()

    def _tick(self) -> bool:
        """The ticker runs only while there is work, and once more to collect the last of it."""
        if _is_loading():
            return True
        was_busy = self.session.busy
        self.session.tick()
        pn.io.push_notebook(self._page)
        if not (was_busy or self.session.busy):
            self._ticker.stop()
        return self._ticker.running


def _is_loading() -> bool:
    """Whether a browser has fetched the page but not shown it yet, and so would miss a change."""
    context: Any = pn.state.curdoc and pn.state.curdoc.session_context
    connected = context and context.session and context.session.connection_count
    return bool(connected) and not pn.state.loaded


def _card(*children: Any, **styles: str) -> pn.Column:
    look = {"background": "white", "border": _BORDER, "border_radius": "10px", "flex": "none"}
    return column(column(*children, **look, **styles), padding_top="8px", flex="none")


def _from_arrays(mixture: ArrayLike, rate: int, references: Any) -> Uploads:
    def sound(audio: ArrayLike, name: str) -> Sound:
        samples = np.array(audio, np.float32)
        return Sound(samples.reshape(len(samples), -1), rate, (name,))

    sources = (sound(image, f"source_{n}.wav") for n, image in enumerate(references, start=1))
    return Uploads(sound(mixture, "mixture.wav"), tuple(sources))
