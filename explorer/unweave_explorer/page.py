"""A workspace on display: visitors' deeds go in, and every view is drawn again from the result."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from secrets import token_hex
from typing import Any, Protocol, cast

import panel as pn
from panel.io.callbacks import PeriodicCallback

from .components.custom import Browser
from .components.widgets import Root
from .jobs.errands import Errands
from .jobs.queue import explain
from .lessons import Lesson
from .palette import Look
from .sharing.files import to_zip
from .state.workspace import Workspace

TICK_MS = 94  # just over ten redraws a second: the browser shares the cores with the kernels
_TICKS_PER_REPORT = 6
_SAME_GESTURE = 0.4  # s, within which a click belongs to the typing that it ended
_LARGE = 1_000_000  # bytes of a message that may take a while


class Part(Protocol):
    def refresh(self) -> None: ...

    def tick(self, report: bool) -> None: ...


class Page:
    """Only the page's own thread uses it: `tick` collects what other threads have done."""

    def __init__(self, work: Workspace, lessons: Sequence[Lesson], height: str) -> None:
        self.work, self.lessons, self.errands = work, lessons, Errands()
        self.channel = token_hex(4)  # tells it from other pages in a notebook
        self.play = ""  # once the chosen track is there: "now", "never", or "again" to toggle
        self.parts: list[Part] = []
        self.browser = Browser(height=0)
        self.root = Root(styles={"--page-height": height})
        self.place: str | None = None  # the control that is being used
        self.enlarged = ""  # the part that fills the window
        self.toggled = (
            False  # whether the sidebar is folded on a wide screen, or open on a narrow one
        )
        self.on_refresh: Callable[[], None] = lambda: None  # before each drawing
        self.on_tick: Callable[[], None] = lambda: None
        self._drawn: tuple[object, ...] = ()
        self._ticks, self._refused, self._waking = 0, 0.0, False
        self._ticker = PeriodicCallback(
            callback=self.tick, period=TICK_MS, background=True, log=False
        )
        self.browser.param.watch(lambda *_: self.wake(), ["theme", "system_dark", "large"])
        work.enter(self)

    @property
    def look(self) -> Look:
        browser = self.browser
        return Look(
            browser.theme == "dark" if browser.theme else browser.system_dark, browser.large
        )

    @property
    def busy(self) -> bool:
        return self.work.busy or bool(self.errands)

    @property
    def just_refused(self) -> bool:
        return time.monotonic() < self._refused + _SAME_GESTURE

    def act(self, place: str | None, deed: Callable[[], object]) -> None:
        """Do what a visitor asked for at a control, or say beside it why not."""
        work, self.place = self.work, place
        if work.problem and (work.problem.setting == place or not self.just_refused):
            work.report(None)
        try:
            deed()
        except Exception as error:
            work.report(explain(error, place))
            self._refused = time.monotonic()
        else:
            self._refused = 0.0
        work.revision += 1
        self.wake()

    def wake(self) -> None:
        """Tick as soon as may be. On a server that takes the page's lock, which widgets lack."""
        document = pn.state.curdoc
        if not (document and document.session_context):
            self.tick()
        elif not self._waking:
            self._waking = True
            document.add_next_tick_callback(cast(Any, self.tick))

    def refresh(self) -> None:
        self.work.advance()
        self.on_refresh()
        self._drawn = self._version()
        for name in ("light", "dark"):
            self.root.mark(name, name == self.browser.theme)
        self.root.mark("large", self.look.large)
        for part in self.parts:
            part.refresh()
        self._keep_ticking()

    def tick(self) -> bool:
        """The ticker runs only while there is work, and once more to collect the last of it."""
        self._waking = False
        if _is_loading():
            self._keep_ticking(True)
            return True
        was_busy, self._ticks = self.busy, self._ticks + 1
        self.work.advance()
        if self.errands.collect(self.work.report) or self._version() != self._drawn:
            self.refresh()
        for part in self.parts:
            part.tick(not self._ticks % _TICKS_PER_REPORT)
        pn.io.push_notebook(self.root)
        if not (was_busy or self.busy):
            self._ticker.stop()
        self.on_tick()
        return was_busy or self.busy

    def download(self, name: str, make: Callable[[], bytes]) -> None:
        self.errands.start(name, make, partial(self.browser.download, name), self.place)

    def download_all(self, stem: str, make: Callable[[], Mapping[str, str]]) -> None:
        """Files by their names, as one zip."""
        self.download(re.sub(r"[^\w.=+-]+", "_", stem).strip("_") + ".zip", lambda: to_zip(make()))

    def announce(self, nbytes: int) -> None:
        """So that the browser does not take a long wait for a lost connection."""
        if nbytes > _LARGE:
            self.browser.send(expect=nbytes)

    def close(self) -> None:
        self.errands.cancel()
        self.work.leave(self)
        self._ticker.stop()

    def _keep_ticking(self, anyway: bool = False) -> None:
        if (anyway or self.busy) and not self._ticker.running:
            self._ticker.start()

    def _version(self) -> tuple[object, ...]:
        work = self.work
        return (
            id(work),
            self.look,
            self.browser.theme,
            work.revision,
            work.history.revision,
            *(job.state for job in work.jobs),
            *(batch.done for batch in work.batches.values()),
        )


def _is_loading() -> bool:
    """Whether a browser has fetched the page but not shown it yet, and so would miss a change."""
    context: Any = pn.state.curdoc and pn.state.curdoc.session_context
    connected = context and context.session and context.session.connection_count
    return bool(connected) and not pn.state.loaded
