"""The sidebar's upper part: the demo, a simulated room, or a recording of one's own."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..components.controls import Control, button, text
from ..takes import File, Sound, Take
from .base import View
from .room import AUDIO_FILES, main_controls


class SceneControls(View):
    watches = ("setup", "take", "uploads", "shown")

    def controls(self) -> Iterator[Control]:
        session = self.session
        yield text("heading", "Scene", "heading")
        yield Control(
            "choice",
            "scene",
            self._choose,
            value=session.setup.scene,
            options=[
                ("demo", "Demo", {"tip": "Three synthetic voices in a small simulated room."}),
                ("room", "Room", {"tip": "Place talkers and microphones in a simulated room."}),
                ("file", "Your recording", {"tip": "Separate audio files of your own."}),
            ],
        )
        if session.setup.scene == "room":
            yield from main_controls(session)
        elif session.setup.scene == "file":
            yield from self._file_controls()
        if session.take:
            yield text("summary", _summary(session.take))
            notices = session.shown.result.notices if session.shown else session.take.notices
            for number, notice in enumerate(notices):
                yield text(f"notice {number}", notice, "notice")

    def _choose(self, scene: str) -> None:
        self.set("scene", scene)
        if scene == "room":
            self.session.tab = "Room"

    def _file_controls(self) -> Iterator[Control]:
        uploads = self.session.uploads
        recording = uploads.recording
        yield Control(
            "upload",
            "mixture",
            receive=self._read_recording,
            text=", ".join(recording.names) if recording else "Choose or drop audio files",
            tip="One multichannel file, or one file per microphone, in any audio or video format.",
            style="" if recording else "drop",
            **AUDIO_FILES,
        )
        if not recording:
            yield text("formats", "One file with two or more channels, or one per microphone.")
            return
        yield self.setting(self.session.setup, "n_sources", span=2, empty="count")
        crop = uploads.crop or (0, recording.seconds)
        for side, label in enumerate(("From (s)", "To (s)")):
            act = partial(self._crop, crop, side)
            tip = "Only this part of the recording is separated."
            value = round(crop[side], 2)
            yield Control("number", label, act, label=label, tip=tip, value=value, min=0, span=2)
        count = len(uploads.references)
        yield Control(
            "upload",
            "references",
            receive=self._read_references,
            text=f"References: {count}" if count else "Add references (optional)",
            tip="Each source alone, one file each. They score a run, and never steer it.",
            span=5 if count else 6,
            **AUDIO_FILES,
        )
        if count:
            forget = partial(self._read_references, [])
            yield button("forget", "", forget, icon="close", tip="Remove the references", span=1)

    def _read_recording(self, files: list[File]) -> None:
        self.session.load_scene(
            lambda old: replace(old, recording=Sound.read(files), references=(), crop=None),
            "mixture",
        )

    def _read_references(self, files: list[File]) -> None:
        self.session.load_scene(
            lambda old: replace(old, references=tuple(Sound.read_each(files))), "references"
        )

    def _crop(self, crop: tuple[float, float], side: int, seconds: Any) -> None:
        whole = (0, self.session.uploads.recording.seconds)
        moved = whole[side] if seconds is None else min(max(float(seconds), 0), whole[1])
        crop = (crop[0], moved) if side else (moved, crop[1])
        self.session.load_scene(
            lambda old: replace(old, crop=None if crop == whole else crop),
            ("From (s)", "To (s)")[side],
        )


def _summary(take: Take) -> str:
    scene, room = take.scene, take.scene.room
    samples, channels = scene.mixture.shape
    length = f"{samples / scene.rate:.3g} s at {scene.rate / 1000:g} kHz"
    if not room:
        return f"{channels} microphones, {length}."
    return (
        f"{len(room.talkers)} talkers, {channels} microphones, {length}, in a room with a measured "
        f"RT60 of {scene.measured_rt60:.2f} s."
    )
