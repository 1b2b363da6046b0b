"""The strip of tabs under the player. A tab is built when it is first opened."""

from collections.abc import Iterator
from typing import Any

from ..components.controls import Control, pick
from ..session import Session
from .base import View, column
from .model import Model
from .permutations import Permutations
from .room import RoomTab
from .runs import Runs
from .sweep import SweepTab

_TABS = {tab.title: tab for tab in (Permutations, Model, RoomTab, Runs, SweepTab)}


class Tabs(View):
    watches = ("tab", "records")

    def __init__(self, session: Session) -> None:
        self._built: dict[str, Any] = {}
        self.body = column(min_height="224px")
        super().__init__(session)
        session.param.watch(lambda _: self._open(), "tab")
        self._open()

    def controls(self) -> Iterator[Control]:
        titles, count = list(_TABS), len(self.session.records)
        details = {"Runs": {"detail": str(count)}} if count else {}
        yield Control(
            "choice",
            "tab",
            lambda n: setattr(self.session, "tab", pick(titles, n)),
            style="tabs",
            options=[(n, title, details.get(title, {})) for n, title in enumerate(titles)],
            value=titles.index(self.session.tab),
        )

    def _open(self) -> None:
        title = self.session.tab
        if title not in self._built:
            self._built[title] = _TABS[title](self.session).panel()
            self.body.append(self._built[title])
        for other, panel in self._built.items():
            panel.visible = other == title
