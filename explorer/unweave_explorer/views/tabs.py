"""The strip of tabs under the player. A tab is built when it is first opened."""

from collections.abc import Iterator
from functools import partial

from ..components.form import Control, choice, text
from ..components.widgets import Box
from ..page import Page
from .base import Tab, View
from .model import Model
from .permutations import Permutations
from .room import RoomTab
from .runs import Runs
from .status import moment
from .sweep import SweepTab

_TABS = {tab.title: tab for tab in (Permutations, Model, RoomTab, Runs, SweepTab)}


class Tabs(View):
    style = "row strip"

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.built: dict[str, Tab] = {}
        self.box = Box(self.form.box, css_classes=["card", "tabs"])

    @property
    def open(self) -> list[View]:
        return [tab for title, tab in self.built.items() if title == self._title]

    def controls(self) -> Iterator[Control]:
        shown, count = self.work.shown, len(self.work.history.records)
        titles = [(title, title + f" ({count})" * (count and title == "Runs")) for title in _TABS]
        yield choice("tab", partial(self.choose, "tab"), titles, self._title, "Views", style="tabs")
        outdated = self.work.outdated
        words = (
            f"On display: {moment(shown)}" + ", not the present settings" * outdated
            if shown
            else ""
        )
        yield text("on display", words, "aside wide-only" + " outdated" * outdated)
        yield self.enlarger("the tabs")

    def refresh(self) -> None:
        super().refresh()
        self.box.mark("enlarged", self.page.enlarged == "the tabs")
        if new := self._title not in self.built:
            self.built[self._title] = _TABS[self._title](self.page)
        for title, tab in self.built.items():
            tab.refresh() if title == self._title else tab.rest()
        if new:
            self.box.add(self.built[self._title].box)

    def tick(self, report: bool) -> None:
        for tab in self.open:
            tab.tick(report)

    @property
    def _title(self) -> str:
        return str(self.chosen("tab", "Permutations"))
