"""Where a run stands, and how a leg of it reports that."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..io.recording import Recording
from ..io.streams import Tracks
from .alignment import Alignment
from .judge import Verdict
from .model import Model


@dataclass(frozen=True)
class State:
    """What the stages so far have made. Nothing changes its arrays, so runs may share it."""

    recording: Recording  # as the stages before the fit have left it
    model: Model | None = None
    alignments: tuple[Alignment, ...] = ()
    verdict: Verdict | None = None  # on the model, given references
    audio: Tracks | None = None  # the sources of the whole recording, once they are complete


class Report(NamedTuple):
    """One step of a leg. Its `state` holds until the leg is resumed."""

    iteration: int
    state: Callable[[], State]
    verdict: Verdict | None = None
    log_likelihood: float | None = None
    j: float | None = None
    detail: str = ""


# It may return the state that it leaves, if that is not the one of its last report.
Reports = Generator[Report, None, Any]


class Leg(NamedTuple):
    """A stretch of a run: a stage, the count, or the extension of the fit to all of the audio."""

    label: str
    stage_index: int
    steps: int  # as expected
    start: Callable[[State], Reports]
    key: Callable[[State], object] | None = None  # for the cache: equal where it gives the same
