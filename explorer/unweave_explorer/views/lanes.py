"""The mixture, every source and the noise on one time axis, each with who speaks when."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from unweave import Result, listening
from unweave.charts import GREY, SOURCES, Axis, Chart, Picture, Scale

from .. import tracks
from ..components.custom import Lanes
from ..components.fields import number
from ..components.form import Control, button, text
from ..palette import Look
from ..state.history import Sight
from ..state.takes import Take
from ..tracks import NOISE
from .base import Tab

_COLUMNS, _TOP_HZ = 720, 4000
_SHORTEST = 0.1  # s, of a passage or a view

Span = tuple[float, float]


class Lane(NamedTuple):
    name: str
    pick: int | None
    colour: str
    shades: np.ndarray
    speaking: list[tuple[str, np.ndarray]]  # a colour and its columns, for each talker in it


class LanesTab(Tab):
    title = "Lanes"
    follows = "voices"
    _lanes: tuple[Lane, ...] = ()
    _shown: dict[str, Any] = {}  # noqa: RUF012 (it is only ever replaced)

    def controls(self) -> Iterator[Control]:
        if not self.work.draft.take:
            yield text("about lanes", "There is no sound to show yet.", "empty grow")
            return
        about = "0 to 4 kHz, with a bar while someone speaks. Drag to loop."
        if self.sight and self.work.shown and self.work.shown.has_gaps:
            about = "So far only an excerpt is separated, and the rest is in Noise."
        yield text("about lanes", about, "hint grow")
        passage, span, whole = self.passage, self._span, self._whole
        for side, label in enumerate(("Loop from", "to (s)")):
            value, act = passage and round(passage[side], 2), partial(self._move_end, side)
            look: dict[str, Any] = {"tip": "The passage that repeats.", "style": "short"}
            yield number(label, act, value, label, empty=("start", "end")[side], **look)
        clear = partial(self._loop, *whole)
        yield button(
            "no loop",
            "End the loop",
            clear,
            "close",
            style="bare",
            tip="End the loop",
            disabled=not passage,
        )
        width = span[1] - span[0]
        for name, label, start, end, useless in (
            ("zoom in", "Zoom in", *self._closer(), width <= _SHORTEST),
            ("zoom out", "Zoom out", span[0] - width, span[1] + width, span == whole),
            ("earlier", "Earlier", span[0] - width / 2, span[1] - width / 2, span[0] <= 0),
            ("later", "Later", span[0] + width / 2, span[1] + width / 2, span[1] >= whole[1]),
        ):
            icon = {"earlier": "left", "later": "folded"}.get(name, "")
            style = "bare" * bool(icon)
            yield button(
                name,
                label,
                partial(self._zoom, start, end),
                icon,
                style=style,
                tip=label,
                disabled=useless,
            )

    def more_controls(self) -> Iterator[Control]:
        if self.work.draft.take:
            state = {"heard": self._heard(), "passage": self.passage}
            look: dict[str, Any] = {"channel": self.page.channel, "style": "line"}
            yield Control(Lanes, "lanes", self._act, picture=self._shown, state=state, **look)

    def lay_out(self) -> Any:
        self.more.box.css_classes = ["stretch"]
        return super().lay_out()

    def draw(self) -> None:
        self.paint(_lanes, self.work.draft.take, self.sight, self._span)

    def show(self, look: Look, made: Any) -> None:
        self._lanes, span = made or ((), (0, 1))
        self._shown = {"span": span, "lanes": list(map(_for_browser, self._lanes))}

    @property
    def has_charts(self) -> bool:
        return bool(self._lanes)

    def charts(self) -> list[Chart]:
        span, top = self._shown.get("span", (0, 1)), _TOP_HZ / 1000
        scale = Scale("dB", -listening.RANGE_DB, 0, listening.HEAT)
        axes = Axis("Time (s)", span), Axis("Frequency (kHz)", (0, top))
        levels = ((lane.name, (lane.shades / 255 - 1) * listening.RANGE_DB) for lane in self._lanes)
        return [
            Chart(name, *axes, [Picture("Level (dB)", dB, (span[0], span[1], 0, top), scale)])
            for name, dB in levels
        ]

    @property
    def _whole(self) -> Span:
        take = self.work.draft.take
        return 0.0, take.monitor.seconds if take else 1.0

    @property
    def _span(self) -> Span:
        whole, span = self.chosen("span", (None, None))
        return span if whole == self._whole else self._whole

    def _closer(self) -> Span:
        """The passage, if that is not yet all that shows; or else the middle half."""
        (start, end), passage = self._span, self.passage
        quarter = (end - start) / 4
        narrower = passage and passage[1] - passage[0] < 0.95 * (end - start)
        return passage if passage and narrower else (start + quarter, end - quarter)

    def _zoom(self, start: float, end: float) -> None:
        width = min(max(end - start, _SHORTEST), self._whole[1])
        start = min(max(start, 0), self._whole[1] - width)
        self.choose("span", (self._whole, (start, start + width)))

    def _loop(self, start: float, end: float) -> None:
        start, end = max(min(start, end), 0), min(max(start, end), self._whole[1])
        useful = _SHORTEST <= end - start < self._whole[1]
        self.choose("passage", (self._whole[1], start, end) if useful else None)

    def _move_end(self, side: int, seconds: float | None) -> None:
        ends = list(self.passage or self._whole)
        ends[side] = self._whole[side] if seconds is None else seconds
        if ends[0] >= ends[1]:  # the other end makes way
            ends[1 - side] = self._whole[1 - side]
        self._loop(*ends)

    def _kind(self) -> str:
        return "sources" if self.sight else "talkers"

    def _every(self) -> set[int]:
        return {lane.pick for lane in self._lanes if lane.pick is not None}

    def _heard(self) -> list[int]:
        pick = self.pick
        if isinstance(pick, int):
            return [pick]
        chosen = tracks.numbers(pick, self._kind())
        return sorted(self._every()) if chosen is None else chosen

    def _act(self, message: list[Any]) -> None:
        deed, *given = message
        if deed == "loop":
            return self._loop(*map(float, given))
        heard, lane = set(self._heard()), given[0]
        heard = heard ^ {lane} if deed == "mute" else {lane} if heard != {lane} else self._every()
        if lane is None or heard == self._every():
            self.listen_to(None)
        elif len(heard) == 1 and self.sight:
            self.listen_to(heard.pop())
        else:
            self.listen_to(" ".join([self._kind(), *(str(n + 1) for n in sorted(heard))]))
        self.choose("version", "estimate")
        self.page.play = "now" * (deed == "solo")


def _lanes(_: Look, take: Take, sight: Sight | None, span: Span) -> tuple[tuple[Lane, ...], Span]:
    """Before a run, the true talkers take the place of the sources."""
    monitor, references = take.monitor, take.scene.references
    mixture = monitor.mono(take.scene.mixture)
    found = references if not sight else sight.images if isinstance(sight, Result) else sight.voices
    voices = [monitor.mono(voice) for voice in (() if found is None else found)]
    colours = SOURCES if sight else (GREY,) * len(voices)
    speaking = (
        list(zip(colours, monitor.speaking(voices, span, _COLUMNS), strict=False)) if voices else []
    )

    def lane(name: str, index: int | None, colour: str, sound: np.ndarray, who: Any) -> Lane:
        shades = monitor.shades(sound, span, _COLUMNS)
        rows = int(len(shades) * _TOP_HZ / monitor.top_hz) // 2 * 2
        return Lane(name, index, colour, np.maximum(shades[:rows:2], shades[1:rows:2]), who)

    names = [f"{'Source' if sight else 'Talker'} {n + 1}" for n in range(len(voices))]
    lanes = [lane("Mixture", None, GREY, mixture, speaking)]
    lanes += [lane(names[n], n, colours[n], voice, [speaking[n]]) for n, voice in enumerate(voices)]
    lanes += [lane("Noise", NOISE, GREY, mixture - sum(voices), [])] if sight and voices else []
    return tuple(lanes), span


def _for_browser(lane: Lane) -> dict[str, Any]:
    return {
        **{"name": lane.name, "index": lane.pick, "colour": lane.colour},
        **{"levels": lane.shades[::-1].tobytes(), "rows": len(lane.shades)},
        "speaking": [
            {"colour": colour, "columns": when.tobytes()} for colour, when in lane.speaking
        ],
    }
