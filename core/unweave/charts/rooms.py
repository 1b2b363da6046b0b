"""A simulated room from above."""

from collections.abc import Sequence

from .. import limits
from ..pipeline.result import Result
from ..scenes import Room
from .chart import GREY, SOURCES, Axis, Chart, Labels, Line, Mark, Points


def talker_colours(result: Result | None) -> tuple[str, ...]:
    """A talker has the colour of the source that turned out to be them, and is grey before."""
    match = result.scores.match if result and result.scores else ()
    sources = dict(zip(match, SOURCES, strict=False))
    return tuple(sources.get(talker, GREY) for talker in range(limits.MAX_SOURCES))


def floor_plan(room: Room, colours: Sequence[str]) -> Chart:
    (width, depth, _), (x, y, _) = room.size, room.talker_positions.T
    marks: list[Mark] = [
        Line("_walls", [0, width, width, 0, 0], [0, 0, depth, depth, 0]),
        Points(
            "Microphones", room.microphone_positions[:, 0], room.microphone_positions[:, 1], size=5
        ),
        *(Points(f"Talker {n + 1}", [x[n]], [y[n]], colours[n], 18) for n in range(len(x))),
        Labels("_number", x, y, [str(n + 1) for n in range(len(x))], "#ffffff"),
    ]
    title = f"The room, with an RT60 of {room.rt60:g} s"
    return Chart(title, Axis("Width (m)"), Axis("Depth (m)"), marks, square=True)
