"""The simulated room: its floor plan, its settings and its impulse responses."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np

from unweave import limits
from unweave.scenes import VOICES, Room, Scene

from .. import palette
from ..components.custom import Plan
from ..components.fields import for_field, number
from ..components.form import Control, Form, button, select, text
from ..components.widgets import Box
from ..palette import Look
from ..state import scene_edits
from ..state.editor import Deed
from ..state.uploads import File, Sound
from .base import AUDIO_FILES, Tab
from .pictures import styled

_FIELDS = ("rt60", "microphones", "spacing", "rotation", "snr_db", "seconds", "rate", "seed")
_SIDES = ("Width (m)", "Depth (m)", "Height (m)")


class RoomTab(Tab):
    title = "Room"
    style = "fields"
    _moves = 0  # so that a move that is refused is drawn back

    def lay_out(self) -> Box:
        self.plan = Form(
            "floor", lambda _, move: self.page.act("about room", lambda: self._move(*move))
        )
        self.gallery.box.mark("responses", True)
        return Box(self.plan.box, self.form.box, self.gallery.box, css_classes=["room"])

    def controls(self) -> Iterator[Control]:
        draft, room = self.work.draft, self._room
        locked = scene_edits.is_locked(draft.setup)
        about = "Drag the talkers and the array on the plan."
        if draft.setup.scene == "file":
            about = "Any change here switches from your recording to this room."
        elif locked:
            about = "This is the demo. Choose Room in the sidebar to change the one you built."
        yield text("about room", about, "hint line")
        bounds = limits.MIN_ROOM_SIDE, limits.MAX_ROOM_SIDE
        for side, label in enumerate(_SIDES):
            act = partial(self.edit, scene_edits.resize, side)
            yield number(
                label, act, room.size[side], label, *bounds, tip="Of the room.", disabled=locked
            )
        for name in _FIELDS:
            yield for_field(
                [room], name, partial(self._change, name), f"room {name}", disabled=locked
            )
        voices = dict.fromkeys([*VOICES, *draft.uploads.clips, *(t.voice for t in room.talkers)])
        options = [(voice, self._voice_name(voice)) for voice in voices]
        for n, talker in enumerate(room.talkers):
            label, act = f"Talker {n + 1}", partial(self._change_voice, n)
            yield select(
                label,
                act,
                options,
                talker.voice,
                label=label,
                tip="The talker's voice.",
                disabled=locked,
            )
        tip = "Each file becomes a voice, and goes to a talker who has none of yours."
        yield self.upload(
            "clips",
            _read_clips,
            text="Add own voices",
            style="double",
            tip=tip,
            visible=not locked,
            **AUDIO_FILES,
        )
        if draft.uploads.clips.keys() - {talker.voice for talker in draft.setup.room.talkers}:
            forget = partial(self.edit, scene_edits.remove_unused_clips)
            yield button(
                "forget clips",
                "Drop unused voices",
                forget,
                style="double",
                tip="Remove own voices that no talker has.",
            )

    def draw(self) -> None:
        room, colours, take = self._room, self._colours, self.work.draft.take
        talkers = [
            {"at": talker.position[:2], "voice": self._voice_name(talker.voice), "colour": colour}
            for talker, colour in zip(room.talkers, colours, strict=False)
        ]
        plan = {
            "size": room.size[:2],
            "centre": room.centre[:2],
            "talkers": talkers,
            "moves": self._moves,
        }
        plan["microphones"] = (room.microphone_positions - room.centre)[:, :2].tolist()
        tip = "Drag a talker or the array, or move them by arrow keys. The array is drawn enlarged."
        self.plan.draw([Control(Plan, "plan", room=plan, tip=tip)])
        if take or not self.work.editor.queue:
            self.paint(_responses, take and take.scene.room and take.scene, colours)

    @property
    def _room(self) -> Room:
        return self.work.draft.setup.simulated

    @property
    def _colours(self) -> tuple[str, ...]:
        """A talker has the colour of the source that turned out to be them, and is grey before."""
        shown = self.work.shown
        result = shown.result if shown and shown.take.scene.room == self._room else None
        match = result.scores.match if result and result.scores else ()
        sources = dict(zip(match, palette.SOURCES, strict=False))
        return tuple(sources.get(talker, palette.GREY) for talker in range(limits.MAX_SOURCES))

    def _voice_name(self, voice: str) -> str:
        uploads = self.work.draft.uploads
        return uploads.voice_name(voice) if voice in (*VOICES, *uploads.clips) else "missing clip"

    def _change(self, name: str, value: Any) -> None:
        self.edit(scene_edits.change_room, **{name: value})

    def _change_voice(self, index: int, voice: str) -> None:
        self.edit(scene_edits.change_talker, index, voice=voice)

    def _move(self, talker: int | None, x: float, y: float) -> None:
        self._moves += 1
        self.edit(scene_edits.move, talker, x, y)


def _read_clips(files: list[File]) -> Deed:
    clips = {sound.voice: sound for sound in Sound.read_each(files)}
    return Deed(lambda draft: scene_edits.add_clips(draft, clips))


def _responses(_: Look, scene: Scene, colours: tuple[str, ...]) -> tuple[list[Any], object]:
    if scene.impulse_responses is None or not scene.room:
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
    return [overlay], (len(curves), len(times))
