"""A page in a browser tab of its own: its address, its visitor, and its work across reloads."""

from collections.abc import Sequence
from typing import Any

from .explorer import Explorer
from .lessons import Lesson
from .sharing import links
from .state.setups import Setup
from .state.visitors import VISITORS, Visitor

_FORGOTTEN = (
    "The server has been restarted, or has made room for others, so this tab's runs and uploads "
    "are gone. Its settings are as they were."
)


class Visit:
    """The page starts from its link, and goes over to the tab's own work once it knows the tab."""

    def __init__(self, query: str, lessons: Sequence[Lesson] | None = None) -> None:
        self._setup, self._remark = links.from_query(query)
        demo = {"demo": self._setup.demo} if self._setup.scene == "demo" else {}
        self.explorer = Explorer(lessons=lessons, height="100dvh", **self._setup.changes() | demo)
        self.page, self.visitor = self.explorer.page, Visitor(VISITORS.max_bytes)
        self.greeted, self._dropped = False, 0
        self.page.browser.param.update(owned=True, query=links.to_query(self._setup))
        self.page.browser.listen(self._hear)
        self.page.on_refresh = self._keep_up
        self.page.root.html_attributes = {"inert": ""}  # until it is clear whose page this is

    def _hear(self, message: dict[str, Any]) -> None:
        page = self.page
        if "ping" in message:  # also the moment to notice what other tabs and visitors have done
            page.browser.send(pong=True)
            page.wake()
        elif "key" in message:
            page.act(None, lambda: self.explorer.layout.press(message["key"]))
        elif "link" in message:
            page.act(None, lambda: self._follow(*links.from_query(message["link"])))
        else:
            page.act(None, lambda: self._greet(**message["greet"]))

    def _greet(self, secret: str, tab: str, original: str, returning: bool) -> None:
        page, self.greeted = self.page, True
        self.visitor = VISITORS.greet(secret)
        forgotten = returning and tab not in self.visitor.tabs
        if work := self.visitor.workspace(tab, self._setup, original):
            page.work.leave(page)
            page.work = work
            work.enter(page)
        else:
            self.visitor.adopt(tab, page.work)
        self._follow(self._setup, self._remark or _FORGOTTEN * forgotten)

    def _follow(self, setup: Setup, remark: str) -> None:
        self.page.work.go_to(setup)
        if remark:
            self.page.work.tell(remark)
        query = links.to_query(self.page.work.draft.setup)
        self.page.browser.send(replace=query)

    def _keep_up(self) -> None:
        if self.greeted:
            VISITORS.trim(self.visitor)
            self.page.root.html_attributes = {}
        self.page.browser.query = links.to_query(self.page.work.draft.setup)
