"""The queue of edits. Each builds on what those before it have made, however long they take."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import takewhile
from typing import NamedTuple

from unweave.errors import InputError

from ..jobs.errands import POOL
from ..jobs.queue import explain
from .takes import Draft, prepare

Change = Callable[[Draft], Draft]


class Deed(NamedTuple):
    change: Change
    then: Callable[[], object] | None = None


_PATIENCE = 120  # s, for the next piece of an upload


@dataclass(eq=False)
class Edit:
    """`change` is None while its files are on their way, or being read."""

    place: str | None  # the control beside which a refusal belongs
    change: Change | None
    then: Callable[[], object] | None = None  # once it has taken effect
    dependent: bool = False  # whether it goes if one before it is refused
    forced: bool = False  # whether it holds even if its scene cannot be made
    sender: object = None  # the page that its files come from
    reading: Future[Deed] | None = None
    nbytes: int = 0  # of its files so far
    heard: float = field(default_factory=time.monotonic)

    @property
    def is_run(self) -> bool:
        """Whether it only waits to start something."""
        return self.dependent and bool(self.then)

    def received(self, nbytes: int) -> None:
        self.nbytes, self.heard = nbytes, time.monotonic()

    def read(self, work: Callable[[], Deed]) -> None:
        self.reading = POOL.submit(work)

    def apply(self, draft: Draft) -> Draft:
        return self.change(draft) if self.change else draft


class Editor:
    """`settled` has its scene made, and `draft` is what the edits in the queue will make of it."""

    def __init__(
        self, settled: Callable[[Draft], None], report: Callable[[InputError], None]
    ) -> None:
        """`settled` is called with the draft that an edit has just replaced."""
        self.settled = Draft()
        self.failure: InputError | None = None  # why `settled` has no scene
        self.queue: list[Edit] = []
        self._on_settled, self._report = settled, report
        self._making: tuple[list[Edit], Draft, Future[Draft]] | None = None
        self._singly = False  # after several edits failed together, to find the one at fault

    @property
    def draft(self) -> Draft:
        draft = self.settled
        for edit in self.queue:
            with suppress(InputError):  # it is refused when its turn comes
                draft = edit.apply(draft)
        return draft

    def submit(self, edit: Edit) -> Edit:
        """Raises `InputError` at once for a change that is wrong in itself."""
        edit.apply(self.draft)
        self.queue.append(edit)
        self.advance()
        return edit

    def withdraw(self, *edits: Edit) -> None:
        self.queue = [edit for edit in self.queue if edit not in edits]
        if self._making and set(edits) & set(self._making[0]):
            self._making[2].cancel()
            self._making = None

    def refuse(self, edit: Edit, error: BaseException) -> None:
        if edit in self.queue:
            later = self.queue[self.queue.index(edit) + 1 :]
            self.withdraw(edit, *(other for other in later if other.dependent))
            self._report(explain(error, edit.place))

    def restore(self, draft: Draft) -> None:
        """Go back to a draft that was settled."""
        self.withdraw(*self.queue)
        self.settled, self.failure = draft, None
        if draft.scene_key and not draft.take:
            self.submit(Edit(None, lambda same: same, forced=True))

    def advance(self) -> bool:
        """Carry out all that is ready. True if anything has changed."""
        before = [(edit, edit.change) for edit in self.queue]
        for edit in [edit for edit in self.queue if not edit.change]:
            self._collect(edit)
        while self._finish() if self._making else self._start():
            pass
        return before != [(edit, edit.change) for edit in self.queue]

    def _collect(self, edit: Edit) -> None:
        if edit.reading and edit.reading.done():
            if error := edit.reading.exception():
                self.refuse(edit, error)
            else:
                (edit.change, edit.then), edit.nbytes = edit.reading.result(), 0
        elif not edit.reading and time.monotonic() > edit.heard + _PATIENCE:
            self.refuse(edit, InputError("The upload has stalled. Choose the files again."))

    def _start(self) -> bool:
        """Edits that wait together need only their last scene."""
        batch = list(takewhile(lambda edit: edit.change, self.queue))
        ends = (n for n, edit in enumerate(batch, 1) if self._singly or edit.then or edit.forced)
        if not (batch := batch[: next(ends, None)]):
            self._singly = False
            return False
        try:
            draft = reduce(lambda draft, edit: edit.apply(draft), batch, self.settled)
        except InputError as error:
            self._fail(batch, error)
            return True
        if draft.take or not draft.scene_key:
            self._settle(batch, prepare(draft))
        else:
            self._making = batch, draft, POOL.submit(prepare, draft)
        return True

    def _finish(self) -> bool:
        assert self._making
        batch, draft, future = self._making
        if not future.done():
            return False
        self._making = None
        if not (error := future.exception()):
            self._settle(batch, future.result())
        elif self.failure or batch[-1].forced:  # a broken scene may be mended a step at a time
            self._settle(batch, draft, explain(error, "scene"))
        else:
            self._fail(batch, error)
        return True

    def _fail(self, batch: list[Edit], error: BaseException) -> None:
        self._singly = True
        if len(batch) == 1:
            self.refuse(batch[0], error)

    def _settle(self, batch: list[Edit], draft: Draft, failure: InputError | None = None) -> None:
        before, self.settled, self.failure = self.settled, draft, failure
        self.withdraw(*batch)
        self._on_settled(before)
        try:
            if then := batch[-1].then:
                then()
        except InputError as error:
            self._report(error)
