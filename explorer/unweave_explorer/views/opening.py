"""The opening picture: talkers in a room, their mixture, and the voices that come out."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from unweave import Result
from unweave.charts import SOURCES
from unweave.charts.rooms import talker_colours
from unweave.scenes import Room

from ..components.custom import Opening
from ..components.form import Control, button, markup
from ..prose import prose
from ..state.takes import Take
from .base import Tab, View

_COLUMNS = 110  # of a waveform
_MICROPHONES = 4  # that are drawn
_WELCOME = (
    "**The problem.** When people talk at once, every microphone records all of them together. "
    "Blind source separation gets each voice back from that mixture alone: it is not told who "
    "speaks, what they say or where they stand.",
    "**Try it.** Click a talker or a microphone in the picture to hear them. Then press Run. Three "
    "plots show how the computer's guess improves, and a few seconds later you can hear each "
    "voice.",
    "**Learn it.** The lessons assume nothing, and take 90 minutes in all. The Glossary explains "
    "every term on this page, and a word with a dotted line explains itself when you click it.",
)


class Pictured(View):
    """A view with the picture in it."""

    _drawn: tuple[Take | None, Result | None] = (None, None)
    _waves: dict[str, Any] | None = None

    @property
    def at_start(self) -> bool:
        """Whether the plots would be empty."""
        return not (self.work.shown or self.work.runner.overlaid)

    def picture(self) -> Control:
        take, shown = self.work.draft.take, self.work.shown
        result, name = shown.result if shown and shown.take is take else None, type(self).__name__
        if (take, result) != self._drawn:
            self._drawn, self._waves = (take, result), None
            if take:
                self.page.errands.start(
                    name, partial(_waves, take, result), partial(setattr, self, "_waves")
                )
            else:
                self.page.errands.cancel(name)
        count = len(result.tracks) if result else self.work.draft.setup.sources or 1
        scene = _scene(take, result) | {
            "colours": SOURCES[:count],
            "running": bool(self.work.runner.job),
        }
        return Control(
            Opening,
            "opening",
            self._click,
            scene=scene,
            waves=self._waves or {},
            heard=str(self.pick),
        )

    def _click(self, pick: int | str) -> None:
        self.work.run() if pick == "run" else self.hear(pick)


class Cover(Pictured):
    """It stands in the place of the plots for as long as they are empty."""

    style = "card cover"

    def controls(self) -> Iterator[Control]:
        self.form.box.display(self.at_start)
        if self.at_start:
            yield self.picture()


class Overview(Tab, Pictured):
    title = "Overview"
    style = "stretch"

    def controls(self) -> Iterator[Control]:
        if not self.at_start:
            yield self.picture()

    def more_controls(self) -> Iterator[Control]:
        self.form.box.display(not self.at_start)
        if not self.at_start:
            return
        for number, words in enumerate(_WELCOME):
            yield markup(f"welcome {number}", prose(words), "prose third")
        for lesson in self.page.lessons[:1] if not self.work.course else ():
            yield button(
                "begin",
                f"Start lesson 1: {lesson.title}",
                partial(self.open_lesson, 0),
                style="middle",
            )


def _scene(take: Take | None, result: Result | None) -> dict[str, Any]:
    """Where the talkers of a recording were is not known, so they are just spread out."""
    scene = take.scene if take else None
    count = 0 if not scene or scene.references is None else len(scene.references)
    room = (
        scene.room
        if scene and scene.room
        else Room.around(count or 2, scene.mixture.shape[1] if scene else 2)
    )
    talkers = zip(room.talkers, talker_colours(result), strict=False)
    return {
        "known": bool(scene and scene.room),
        "audible": count > 0,
        "size": room.size[:2],
        "centre": room.centre[:2],
        "microphones": (room.microphone_positions - room.centre)[:, :2].tolist(),
        "talkers": [{"at": talker.position[:2], "colour": colour} for talker, colour in talkers],
    }


def _waves(take: Take, result: Result | None) -> dict[str, list[list[float]]]:
    def outlines(sounds: Any) -> list[list[float]]:
        return [
            np.round(take.monitor.outline(each, _COLUMNS).astype(float), 2).tolist()
            for each in sounds
        ]

    microphones = outlines(take.scene.mixture.T[:_MICROPHONES])
    return {"microphones": microphones, "voices": outlines(result.images if result else ())}
