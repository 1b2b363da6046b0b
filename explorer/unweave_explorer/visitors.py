"""The finished runs and the audio that are kept for each visitor, within a memory budget."""

import re
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from weakref import WeakSet

import numpy as np

from unweave import Result

from .setups import Setup
from .takes import Take, Uploads

MAX_RUNS = 50  # of one visitor
_MAX_ABSENT = 1000  # visitors without an open page
_LARGEST_MODEL = 60_000_000  # bytes, roughly, of the fit that a result holds on to


@dataclass(eq=False)
class Record:
    """A run's result and how it came about. Unfinished and unlisted ones have the number 0."""

    setup: Setup
    take: Take
    result: Result
    name: str
    number: int = 0

    @property
    def title(self) -> str:
        return f"#{self.number} {self.name}" if self.number else self.name

    @property
    def nbytes(self) -> int:
        """An estimate for the images, their early parts, the noise and the model."""
        images = self.result.images.nbytes
        return 2 * images + self.result.noise.nbytes + min(6 * images, _LARGEST_MODEL)


@dataclass(eq=False)
class Visitor:
    records: list[Record] = field(default_factory=list)
    uploads: Uploads = field(default_factory=Uploads)
    pages: WeakSet = field(default_factory=WeakSet)
    made: int = 0
    dropped: int = 0  # runs that had to make room

    def add(self, record: Record) -> None:
        self.made += 1
        record.number = self.made
        self.records.append(record)
        if len(self.records) > MAX_RUNS:
            self.drop_oldest()

    def drop_oldest(self) -> None:
        if self.records:
            del self.records[0]
            self.dropped += 1
        else:
            self.uploads = Uploads()

    @property
    def nbytes(self) -> int:
        scenes = [array for record in self.records for array in record.take.arrays()]
        results = sum(record.nbytes for record in self.records)
        return results + _memory([*scenes, *self.uploads.arrays()])


class Visitors:
    """Visitors by the secret that their browser keeps. Only the server's own thread uses this."""

    def __init__(self, max_bytes: int = 3_000_000_000) -> None:
        self.max_bytes = max_bytes
        self._visitors: OrderedDict[str, Visitor] = OrderedDict()  # the latest to arrive is last

    def greet(self, secret: str) -> Visitor:
        if not re.fullmatch("[0-9a-f]{32}", secret):
            return Visitor()
        visitor = self._visitors.setdefault(secret, Visitor())
        self._visitors.move_to_end(secret)
        return visitor

    def trim(self) -> None:
        """Make room: first at the cost of those who have left, then of whoever holds the most."""
        sizes = {secret: visitor.nbytes for secret, visitor in self._visitors.items()}
        absent = [secret for secret, visitor in self._visitors.items() if not visitor.pages]
        while sum(sizes.values()) > self.max_bytes or len(absent) > _MAX_ABSENT:
            if absent:
                secret = absent.pop(0)
                del self._visitors[secret], sizes[secret]
            else:
                secret = max(sizes, key=sizes.__getitem__)
                self._visitors[secret].drop_oldest()
                sizes[secret] = self._visitors[secret].nbytes


def _memory(arrays: Iterable[np.ndarray]) -> int:
    """Views of one array count once."""
    owners = (array.base if isinstance(array.base, np.ndarray) else array for array in arrays)
    return sum({id(owner): owner.nbytes for owner in owners}.values())


VISITORS = Visitors()
