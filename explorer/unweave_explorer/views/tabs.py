"""The strip of tabs under the player. A tab is built when it is first opened."""

from collections.abc import Iterator

from ..components.form import Control, choice, text
from ..components.widgets import Box
from ..page import Page
from .base import Tab, View
from .equations import Equations
from .glossary import Glossary
from .lanes import LanesTab
from .model import Model
from .one_bin import OneBin
from .opening import Overview
from .permutations import Permutations
from .room import RoomTab
from .runs import Runs
from .sweep import SweepTab
from .tune import TuneTab

_WATCHING = (Overview, LanesTab, OneBin, Permutations, Model, Equations)
TABS = {tab.title: tab for tab in (*_WATCHING, RoomTab, Runs, SweepTab, TuneTab, Glossary)}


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
        titles = [(title, title + f" ({count})" * (count and title == "Runs")) for title in TABS]
        yield choice("tab", self._choose, titles, self._title, "Views", style="tabs")
        outdated = self.work.outdated
        words = "Earlier settings: " * outdated + shown.moment if shown else ""
        yield text(
            "on display",
            words,
            "aside wide-only" + " outdated" * outdated,
            tip="The run on display.",
        )
        tab = self.built[self._title]
        yield self.plot_button("these plots", tab.charts, visible=tab.has_charts)
        yield self.enlarger("the tabs")

    def refresh(self) -> None:
        self.box.mark("enlarged", self.page.enlarged == "the tabs")
        if new := self._title not in self.built:
            self.built[self._title] = TABS[self._title](self.page)
        for title, tab in self.built.items():
            tab.refresh() if title == self._title else tab.rest()
        super().refresh()
        if new:
            self.box.add(self.built[self._title].box)

    def tick(self, report: bool) -> None:
        for tab in self.open:
            tab.tick(report)

    @property
    def _title(self) -> str:
        """A stage that is clicked shows its equations for as long as it is open."""
        explaining = self.chosen("explaining") and self.chosen("stage") is not None
        return Equations.title if explaining else str(self.chosen("tab", Overview.title))

    def _choose(self, title: str) -> None:
        self.work.choices.update(tab=title, explaining=False)
