"""The stage that listens to a whole recording for who speaks when."""

from functools import partial

import numpy as np

from ... import limits
from ...io.streams import Sound
from ...pipeline.excerpt import Excerpt
from ...pipeline.explanation import Explanation
from ...pipeline.stage import BeforeFit, Prepared
from ...pipeline.turns import Turns
from .seats import Seats, find_seats
from .voices import Voice, link

_PIECE = 4  # segments in a piece of an excerpt
_FEWEST_PIECES = 3  # of one seat
_VOICE_PIECES = 8  # in which a voice is measured


class Survey(BeforeFit):
    """Find who speaks when. If the talkers take turns, the fit starts from that, and hears all."""

    kind = "survey"
    gist = "finds turns"
    streams = True

    def explain(self) -> Explanation:
        return Explanation(
            "It listens to a long recording for who speaks when. If people take turns, the later "
            "stages start from those turns and need no sorting of the bins."
        )

    def prepare(self, samples: Sound, rate: int) -> Prepared:
        return Prepared(samples, conversation=partial(find_turns, samples, rate))

    def again(self, samples: Sound, rate: int, memory: np.ndarray | None) -> Sound:
        return samples


def find_turns(
    samples: Sound, rate: int, talkers: int | None = None, seconds: float | None = None
) -> Turns | None:
    """None unless at least two seats take turns. The excerpt is about `seconds` long."""
    seats = find_seats(samples, rate)
    if seats is None:
        return None

    def excerpt(chosen: range | list[int], count: int) -> Excerpt:
        starts = sorted(start for seat in chosen for start in _pieces(seats, seat, count))
        return Excerpt(
            tuple(s * seats.segment for s in starts), _PIECE * seats.segment, len(samples)
        )

    every = range(len(seats))
    owners: tuple[int, ...] = ()
    if len(seats) >= (talkers or 0):  # or else someone never speaks alone
        heard = (excerpt([seat], _VOICE_PIECES).cut(samples).T[:4] for seat in every)
        owners = link(
            seats.turns, [Voice.of(each, rate) for each in heard], talkers, limits.MAX_SOURCES
        )
    each = round((seconds or 0) * rate / (_PIECE * seats.segment * len(seats)))
    weights = np.maximum(seats.match, 0) ** 2 + 1e-4
    shares = weights / weights.sum(axis=0)
    return Turns(seats.segment, shares, owners, excerpt(every, max(each, _FEWEST_PIECES)))


def _pieces(seats: Seats, seat: int, count: int) -> list[int]:
    """First segments of up to `count` pieces, spread over a seat's turns where it is alone."""
    others = np.maximum(np.delete(seats.match, seat, axis=0).max(axis=0), 0)
    alone = np.convolve(seats.match[seat] - others, np.ones(_PIECE), "valid")
    own = np.minimum(np.flatnonzero(seats.turns == seat), len(alone) - 1)
    starts: list[int] = []
    for part in np.array_split(own, min(count, len(own))):
        start = int(part[alone[part].argmax()])
        if alone[start] > 0 or not starts:
            starts.append(start)
            alone[max(start - _PIECE + 1, 0) : start + _PIECE] = -np.inf
    return starts
