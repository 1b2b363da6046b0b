"""The simulated room: its floor plan, its settings and its impulse responses."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from unweave import limits
from unweave.charts import Axis, Chart, Line
from unweave.charts.rooms import floor_plan, talker_colours
from unweave.scenes import VOICES, Room, Scene

from ..components.custom import Plan
from ..components.fields import for_field, number
from ..components.form import Control, button, select, text
from ..components.widgets import Box
from ..palette import Look
from ..state import scene_edits
from ..state.editor import Deed
from ..state.material import File
from ..state.uploads import Sound
from .base import AUDIO_FILES, Tab

_FIELDS = (
    *("rt60", "microphones", "spacing", "rotation", "seconds", "rate", "seed"),
    *("snr_db", "diffuse", "turns"),
)
_SIDES = ("Width (m)", "Depth (m)", "Height (m)")


class RoomTab(Tab):
    title = "Room"
    style = "fields"
    _moves = 0  # so that a move that is refused is drawn back

    def lay_out(self) -> Box:
        self.more.box.css_classes = ["floor"]
        self.gallery.box.mark("responses", True)
        return Box(self.more.box, self.form.box, self.gallery.box, css_classes=["room"])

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
            act = partial(self._change, name)
            yield for_field([room], name, act, f"room {name}", disabled=locked)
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

    def more_controls(self) -> Iterator[Control]:
        room, colours = self._room, self._colours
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
        move = lambda place: self.page.act("about room", partial(self._move, *place))  # noqa: E731
        yield Control(Plan, "plan", move, room=plan, tip=tip)

    def charts(self) -> list[Chart]:
        return [floor_plan(self._room, self._colours), *super().charts()]

    def draw(self) -> None:
        take = self.work.draft.take
        if take or not self.work.editor.queue:
            self.paint(_responses, take and take.scene.room and take.scene, self._colours)

    @property
    def _room(self) -> Room:
        return self.work.draft.setup.simulated

    @property
    def _colours(self) -> tuple[str, ...]:
        shown = self.work.shown
        result = shown.result if shown and shown.take.scene.room == self._room else None
        return talker_colours(result)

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


def _responses(_: Look, scene: Scene, colours: tuple[str, ...]) -> list[Chart]:
    if scene.impulse_responses is None or not scene.room:
        return []
    block = scene.rate // 500  # 2 ms
    squares = np.square(scene.impulse_responses[..., 0])
    energy = np.add.reduceat(squares, np.arange(0, squares.shape[1], block), axis=1)
    levels = 10 * np.log10(energy / energy.max() + 1e-8)
    times = 1000 * block / scene.rate * np.arange(levels.shape[1])
    lines = [Line(f"Talker {n + 1}", times, level, colours[n], 1) for n, level in enumerate(levels)]
    title = f"RT60 {scene.measured_rt60:.2f} s ({scene.room.rt60:g} asked)"
    return [Chart(title, Axis("Time (ms)", (0, times[-1])), Axis("Impulse response (dB)"), lines)]
