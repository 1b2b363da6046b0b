"""A visitor's runs, which all of their tabs share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from unweave import Recipe, Result, Step
from unweave.pipeline.excerpt import is_long
from unweave.pipeline.glimpse import Glimpse

from .takes import Draft, Take

Sight = Glimpse | Result  # both have a recipe, details and alignments

MAX_RUNS = 50  # of one visitor
_LARGEST_MODEL = 60_000_000  # bytes, roughly, of the fit that a result holds on to


@dataclass(eq=False)
class Record:
    """A run and how it came about. Its steps grow while it goes on, and it is then not listed."""

    draft: Draft
    name: str
    recipe: Recipe  # as it ran
    steps: Sequence[Step]
    result: Result | None = None  # the latest snapshot
    number: int = 0  # in the list
    glimpse: Glimpse | None = None  # of its model, as new as the snapshot or newer

    @classmethod
    def of(cls, draft: Draft, name: str, result: Result) -> "Record":
        return cls(draft, name, result.recipe, result.steps, result)

    @property
    def take(self) -> Take:
        return self.draft.ready

    @property
    def sight(self) -> Sight | None:
        """The latest that is known of it."""
        known = len(self.result.steps) if self.result else 0
        return self.glimpse if self.glimpse and self.glimpse.step.index >= known else self.result

    @property
    def imported(self) -> bool:
        return bool(self.result and self.result.imported)

    @property
    def outcome(self) -> Result:
        """The result of a run that has one."""
        assert self.result
        return self.result

    @property
    def title(self) -> str:
        if not self.number:
            return self.name
        return f"#{self.number} {self.name}" + " (stopped)" * (not self.outcome.finished)

    @property
    def moment(self) -> str:
        """Its title and, unless it has finished, the step that its result is from."""
        if not self.result or self.result.finished:
            return self.title
        return f"{self.title}, at step {len(self.result.steps)} of {self.result.steps[-1].total}"

    @property
    def has_gaps(self) -> bool:
        """Whether its sources so far have sound only in the excerpt of a long recording."""
        seconds, finished = self.take.monitor.seconds, self.result and self.result.finished
        return not finished and is_long(seconds, self.recipe.used("excerpt_seconds"))

    @property
    def nbytes(self) -> int:
        """An estimate, without its scene."""
        if not self.result:
            return memory_for(self.take, self.draft.setup.sources or 1)
        later = (vars(self.result).get(name) for name in ("early_tracks", "dry_tracks"))
        made = sum(tracks.nbytes for tracks in later if tracks is not None)
        return made + memory_for(self.take, len(self.result.tracks))


def memory_for(take: Take, sources: int) -> int:
    """The bytes of a result: the sources, the noise, the prepared recording and the model."""
    track = take.scene.mixture.nbytes
    return (sources + 2) * track + min(6 * sources * track, _LARGEST_MODEL)


@dataclass(eq=False)
class History:
    records: list[Record] = field(default_factory=list)
    max_bytes: float = math.inf  # of all that the server keeps
    dropped: int = 0  # runs that had to make room
    revision: int = 0
    _made: int = 0

    @property
    def largest_file(self) -> int:
        """The bytes that a saved run or a zip may unpack to."""
        return int(min(self.max_bytes / 2, 2**62))

    def add(self, record: Record) -> None:
        """A run that was deleted comes back in its old place."""
        if not record.number:
            self._made = record.number = self._made + 1
        self.records = sorted({*self.records, record}, key=lambda each: each.number)
        self.revision += 1
        if len(self.records) > MAX_RUNS:
            self.drop(self.records[0])

    def remove(self, record: Record) -> None:
        self.records = [other for other in self.records if other is not record]
        self.revision += 1

    def drop(self, record: Record) -> None:
        self.remove(record)
        self.dropped += 1

    def rename(self, record: Record, name: str) -> None:
        record.name = name[:80]
        self.revision += 1

    def latest_for(self, draft: Draft) -> Record | None:
        """The run that these settings gave, or else the last one on their scene."""
        same = [each for each in self.records if each.draft.scene_key == draft.scene_key]
        exact = [each for each in same if each.draft.run_key == draft.run_key]
        return next(reversed(exact or same), None)
