"""All that the server keeps for its visitors, on open pages or not, within a memory budget."""

import re
from collections import OrderedDict
from collections.abc import Iterable

import numpy as np

from unweave.errors import InputError

from .history import History, Record
from .setups import Setup
from .takes import Draft
from .workspace import Workspace

_MAX_ABSENT = 1000  # visitors without an open page
_MAX_RESTING = 8  # closed tabs of one visitor


class Visitor:
    def __init__(self, max_bytes: float) -> None:
        self.history = History(max_bytes=max_bytes)
        self.tabs: OrderedDict[str, Workspace] = OrderedDict()  # the latest to be used is last
        self.nbytes = 0  # when it was last measured

    @property
    def present(self) -> bool:
        return any(work.pages for work in self.tabs.values())

    def workspace(self, tab: str, setup: Setup, original: str = "") -> Workspace | None:
        """That of a tab. A new one takes over from a closed one, or starts like an open one."""
        if tab not in self.tabs and self.tabs:
            resting = [name for name, work in self.tabs.items() if not work.pages]
            same = [n for n in resting if self.tabs[n].draft.setup.changes() == setup.changes()]
            model = self.tabs.get(original) or next(reversed(self.tabs.values()))
            self.tabs[tab] = self.tabs.pop(same[-1]) if same else model.fork()
            for name in resting[:-_MAX_RESTING]:
                self.tabs.pop(name, None)
        if tab in self.tabs:
            self.tabs.move_to_end(tab)
        return self.tabs.get(tab)

    def adopt(self, tab: str, work: Workspace) -> None:
        """Their first, which has made no run yet."""
        self.tabs[tab], work.runner.history = work, self.history

    def measure(self) -> None:
        records: set[Record] = set(self.history.records)
        drafts, arrays, arriving = [], [], 0
        for work in self.tabs.values():
            moments = (*work.past, *work.future)
            records |= {each for each in (work.shown, *(m.toggled for m in moments)) if each}
            drafts += [work.draft, work.editor.settled, *(moment.draft for moment in moments)]
            arrays += [array for batch in work.batches.values() for array in batch.arrays()]
            arriving += sum(edit.nbytes for edit in work.editor.queue)
        drafts += [record.draft for record in records]
        audio = _memory([*arrays, *(array for draft in drafts for array in draft.arrays())])
        self.nbytes = arriving + audio + sum(record.nbytes for record in records)

    def shed(self) -> None:
        """Give up what is missed least: Undo, closed tabs, other runs, then what is on display."""
        works = list(self.tabs.values())
        shown = [work.shown for work in works]
        unseen = [record for record in self.history.records if record not in shown]
        if undoable := [work for work in works if work.past or work.future]:
            for work in undoable:
                work.past.clear()
                work.future.clear()
                work.revision += 1
        elif resting := [name for name, work in self.tabs.items() if not work.pages]:
            del self.tabs[resting[0]]
        elif unseen:
            self.history.drop(unseen[0])
        else:
            for work in works:
                self._empty(work)
        self.measure()

    def _empty(self, work: Workspace) -> None:
        if record := work.shown:
            work.runner.show(None)
            self.history.drop(record)
            return
        for batch in work.batches.values():
            batch.cancel()
        for edit in work.editor.queue[:]:
            work.editor.refuse(
                edit, InputError("The server has no room for that. Try again later.")
            )
        setup, work.batches = work.editor.settled.setup, {}
        work.editor.restore(Draft(setup.replace(scene="demo") if setup.scene == "room" else setup))
        work.tell("The server ran out of memory, and had to let go of your audio. Upload less.")


class Visitors:
    """Visitors by the secret that their browser keeps. Only the server's own thread uses this."""

    def __init__(self, max_bytes: int = 3_000_000_000) -> None:
        self.max_bytes = max_bytes
        self._visitors: OrderedDict[str, Visitor] = OrderedDict()  # the latest to arrive is last

    def greet(self, secret: str) -> Visitor:
        if not re.fullmatch("[0-9a-f]{32}", secret):
            raise InputError("The browser's storage is damaged. Clear it for this site.")
        visitor = self._visitors.setdefault(secret, Visitor(self.max_bytes))
        self._visitors.move_to_end(secret)
        return visitor

    def trim(self, changed: Visitor) -> None:
        """Make room: first at the cost of those who have left, then of whoever holds the most."""
        changed.measure()
        everyone = self._visitors
        absent = [secret for secret, visitor in everyone.items() if not visitor.present]
        while (
            sum(v.nbytes for v in everyone.values()) > self.max_bytes or len(absent) > _MAX_ABSENT
        ):
            if absent:
                del everyone[absent.pop(0)]
            else:
                max(everyone.values(), key=lambda visitor: visitor.nbytes).shed()


def _memory(arrays: Iterable[np.ndarray]) -> int:
    """Views of one array count once."""
    owners = (array.base if isinstance(array.base, np.ndarray) else array for array in arrays)
    return sum({id(owner): owner.nbytes for owner in owners}.values())


VISITORS = Visitors()
