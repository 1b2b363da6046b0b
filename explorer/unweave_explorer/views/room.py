"""The simulated room: its floor plan, its settings and its impulse responses."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
import panel as pn

from unweave import limits
from unweave.errors import InputError
from unweave.scenes import VOICES, Room, Scene

from .. import palette
from ..components.controls import Control, for_field, pick, text
from ..session import Session
from ..takes import File, Sound
from .base import Tab, View, column
from .pictures import styled

AUDIO_FILES: dict[str, Any] = {
    "accept": "audio/*,video/*,.w64,.rf64,.caf,.opus,.mka,.mkv,.wv",
    "multiple": True,
}
_STEPS = {  # of the number fields' arrows, in the order in which they are shown
    "rt60": 0.05,
    "microphones": 1,
    "spacing": 0.01,
    "rotation": 15,
    "snr_db": 5,
    "seconds": 1,
    "rate": 8000,
    "seed": 1,
}
_SIDES = ("Width (m)", "Depth (m)", "Height (m)")


def main_controls(session: Session) -> Iterator[Control]:
    """The three settings that also sit in the sidebar."""
    room = session.setup.simulated
    yield Control(
        "number",
        "talker count",
        partial(_set_talker_count, session),
        label="Talkers N",
        tip="Changing their number spreads them evenly around the array.",
        value=len(room.talkers),
        min=1,
        max=limits.MAX_SOURCES,
        step=1,
        span=2,
    )
    yield _number(session, "microphones", label="Mics M")
    yield _number(session, "rt60")


def _number(session: Session, name: str, **spec: Any) -> Control:
    spec = {"step": _STEPS[name], "empty": "none", "span": 2, **spec}
    return for_field(
        session.setup.simulated, name, lambda new: _change(session, **{name: new}), **spec
    )


def _change(session: Session, **fields: Any) -> None:
    """Changing anything in the demo makes it a room of one's own."""
    session.change(scene="room", room=session.setup.simulated.change(**fields))


def _set_talker_count(session: Session, count: Any) -> None:
    if not isinstance(count, int):
        raise InputError("Give a whole number of talkers.")
    room = session.setup.simulated
    placed = Room.around(count, **room.model_dump(exclude={"talkers"})).talkers
    talkers = [talker.model_dump() for talker in placed]
    for new, old in zip(talkers, room.talkers, strict=False):
        new["voice"] = old.voice
    _change(session, talkers=talkers)


def _change_talker(session: Session, index: int, field: str, value: Any) -> None:
    talkers = [talker.model_dump() for talker in session.setup.simulated.talkers]
    pick(talkers, index)[field] = value
    _change(session, talkers=talkers)


def _colours(session: Session) -> tuple[str, ...]:
    """A talker has the colour of the source that turned out to be them, and is grey before."""
    scores = session.shown and session.shown.result.scores
    sources = dict(zip(scores.match, palette.SOURCES, strict=False)) if scores else {}
    return tuple(sources.get(talker, palette.MUTED) for talker in range(limits.MAX_SOURCES))


class FloorPlan(View):
    watches = ("setup", "shown")

    def controls(self) -> Iterator[Control]:
        room = self.session.setup.simulated
        yield Control(
            "plan",
            "talkers",
            lambda move: self._move(*move),
            tip="Drag a talker or the array. The array is drawn larger than it is.",
            size=room.size[:2],
            centre=room.centre[:2],
            microphones=(room.microphone_positions - room.centre)[:, :2].tolist(),
            talkers=[
                {"at": talker.position[:2], "voice": talker.voice, "colour": colour}
                for talker, colour in zip(room.talkers, _colours(self.session), strict=False)
            ],
        )

    def _move(self, what: Any, x: float, y: float) -> None:
        room = self.session.setup.simulated
        if what == "array":
            _change(self.session, centre=(x, y, room.centre[2]))
        else:
            height = pick(room.talkers, what).position[2]
            _change_talker(self.session, what, "position", (x, y, height))


class RoomTab(Tab):
    title = "Room"
    watches = ("setup", "take", "uploads", "shown")
    layout = "fields"
    height = 224

    def panel(self) -> pn.Row:
        parts = (FloorPlan(self.session).form, self.form, self.pictures)
        columns = [column(p, flex=f"{n} 1 0") for p, n in zip(parts, (3, 4, 3), strict=True)]
        return pn.Row(*columns, sizing_mode="stretch_width", styles={"gap": "14px"})

    def controls(self) -> Iterator[Control]:
        session, room = self.session, self.session.setup.simulated
        own = session.setup.scene == "file"
        note = "Any change here switches from your recording to this room." * own
        yield text("about", note or "Drag the talkers and the array on the plan.")
        for side, label in enumerate(_SIDES):
            act, value = self._resize(side), room.size[side]
            yield Control("number", label, act, label=label, tip="Of the room.", value=value)
        yield from (_number(session, name) for name in _STEPS)
        yield Control(
            "upload",
            "clips",
            receive=self._read_clips,
            label="Own voices",
            text="Add",
            tip="Each file becomes a voice, and the first ones go to the talkers.",
            **AUDIO_FILES,
        )
        voices = dict.fromkeys([*VOICES, *session.uploads.clips, *(t.voice for t in room.talkers)])
        for n, talker in enumerate(room.talkers):
            label, act = f"Talker {n + 1}", partial(_change_talker, session, n, "voice")
            spec = {"options": [(voice, voice) for voice in voices], "value": talker.voice}
            yield Control("select", label, act, label=label, tip="The talker's voice.", **spec)

    def draw(self) -> None:
        self.paint(
            _responses, self.session.take and self.session.take.scene, _colours(self.session)
        )

    def _resize(self, side: int) -> Callable[[Any], None]:
        size = self.session.setup.simulated.size
        return lambda metres: _change(self.session, size=(*size[:side], metres, *size[side + 1 :]))

    def _read_clips(self, files: list[File]) -> None:
        self.session.errand("clips", lambda: list(Sound.read_each(files)), self._add_clips, "clips")

    def _add_clips(self, sounds: list[Sound]) -> None:
        """Clips are numbered, as a voice's name goes into links and a file's name must not."""
        session = self.session
        clips = dict(session.uploads.clips)
        if len(clips) + len(sounds) > limits.MAX_SOURCES:
            clips = {}
        new = {f"clip {n}": sound for n, sound in enumerate(sounds, start=len(clips) + 1)}
        session.uploads = replace(session.uploads, clips={**clips, **new})
        talkers = [talker.model_dump() for talker in session.setup.simulated.talkers]
        for talker, voice in zip(talkers, new, strict=False):
            talker["voice"] = voice
        _change(session, talkers=talkers)
        session.load_scene(place="clips")


def _responses(scene: Scene | None, colours: tuple[str, ...]) -> tuple[list[Any], object]:
    if not scene or scene.impulse_responses is None or not scene.room:
        return [], None
    block = scene.rate // 500  # 2 ms
    squares = np.square(scene.impulse_responses[..., 0])
    energy = np.add.reduceat(squares, np.arange(0, squares.shape[1], block), axis=1)
    levels = 10 * np.log10(energy / energy.max() + 1e-8)
    times = 1000 * block / scene.rate * np.arange(levels.shape[1])
    curves = [
        styled(
            hv.Curve((times, level), "Time (ms)", "Impulse response (dB)", label=f"Talker {n + 1}"),
            color=colours[n],
            line_width=1,
        )
        for n, level in enumerate(levels)
    ]
    title = f"RT60: {scene.room.rt60:g} s asked, {scene.measured_rt60:.2f} s measured"
    overlay = styled(hv.Overlay(curves), title=title, show_legend=False, show_grid=True)
    return [overlay], len(curves)
