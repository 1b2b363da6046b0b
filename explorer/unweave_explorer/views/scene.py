"""The sidebar's upper part: the demo, a simulated room, or a recording of one's own."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from unweave import limits
from unweave.scenes import DEMOS
from unweave.wording import counted

from ..components.custom import Recorder
from ..components.fields import for_field, number, plain_words
from ..components.form import Control, button, choice, select, text
from ..state import scene_edits
from ..state.editor import Deed
from ..state.material import File
from ..state.takes import Draft, Take
from ..state.uploads import Sound
from .base import AUDIO_FILES, View
from .recording import NAME, as_talker, read_take

_SCENES = [("demo", "Demo"), ("room", "Room"), ("file", "Your recording")]


class SceneControls(View):
    def controls(self) -> Iterator[Control]:
        work, draft = self.work, self.work.draft
        yield text("heading", "Scene", "heading")
        tip = (
            "Synthetic voices in a ready-made room; a simulated room that you build; or audio "
            "files of your own."
        )
        yield choice("scene", self._choose, _SCENES, draft.setup.scene, "Scene", tip=tip)
        yield from getattr(self, f"_{draft.setup.scene}_controls")(draft)
        yield from self._recorder(draft)
        if work.editor.queue:
            yield text("summary", "Making the scene…")
            return
        result, take = work.shown and work.shown.result, draft.take
        notices = result.notices if result else take.checked.notices if take else ()
        if (obstacle := work.editor.failure or draft.obstacle) and str(obstacle) not in notices:
            alert = {"role": "alert"}
            yield text("obstacle", plain_words(str(obstacle)), "error", attributes=alert)
        if take:
            yield text("summary", _summary(take))
        yield from (text(f"notice {n}", notice, "notice") for n, notice in enumerate(notices))

    def _choose(self, scene: str) -> None:
        self.edit(scene_edits.choose_scene, scene)
        if scene == "room":
            self.choose("tab", "Room")

    def _demo_controls(self, draft: Draft) -> Iterator[Control]:
        options, tip = [(name, demo.title) for name, demo in DEMOS.items()], "A ready-made room."
        look: dict[str, Any] = {"label": "Demo", "style": "unlabelled", "tip": tip}
        yield select("demo", partial(self.set, "demo"), options, draft.setup.demo, **look)
        if draft.setup.assume:
            yield self._assumption(draft)

    def _assumption(self, draft: Draft) -> Control:
        options: list[tuple[Any, str]] = [
            (0, "A source per talker"),
            ("count", "Count the talkers"),
        ]
        options += [(n, f"Assume {counted(n, 'talker')}") for n in range(1, limits.MAX_SOURCES + 1)]
        look: dict[str, Any] = {"label": "Sources N", "style": "unlabelled"}
        tip = "How many sources the method is asked for."
        return select(
            "assume",
            lambda n: self.set("assume", n or None),
            options,
            draft.setup.assume or 0,
            tip=tip,
            **look,
        )

    def _recorder(self, draft: Draft) -> Iterator[Control]:
        tip = (
            "One microphone makes you a talker in the room; true stereo gives a recording to "
            "separate."
        )
        read = partial(read_take, self.work.tell)
        yield self.upload("record", read, kind=Recorder, text="Record your voice", tip=tip)
        sound = draft.uploads.recording
        if draft.setup.scene == "file" and sound and sound.names == (NAME,):
            use = lambda: self.work.edit(*as_talker(self.work.tell, sound), place="talker")  # noqa: E731
            yield button("talker", "Make it a talker in the room", use)

    def _room_controls(self, draft: Draft) -> Iterator[Control]:
        room, tip = draft.setup.room, "Changing their number spreads them around the array."
        count = partial(self.edit, scene_edits.set_talkers)
        yield number(
            "talkers",
            count,
            len(room.talkers),
            "Talkers N",
            1,
            limits.MAX_SOURCES,
            True,
            tip=tip,
            span=2,
        )
        for name, label in (("microphones", "Mics M"), ("rt60", "RT60 (s)")):
            act = partial(self._change_room, name)
            yield for_field([room], name, act, f"main {name}", label=label, span=2)
        yield self._assumption(draft)

    def _change_room(self, name: str, value: object) -> None:
        self.edit(scene_edits.change_room, **{name: value})

    def _file_controls(self, draft: Draft) -> Iterator[Control]:
        recording, references = draft.uploads.recording, draft.uploads.references
        arriving = any(e.place == "mixture" and not e.change for e in self.work.editor.queue)
        yield self.upload(
            "mixture",
            _read_recording,
            text=recording.name if recording else "Choose or drop audio files",
            tip="One multichannel file, or one file per microphone, in any audio or video format.",
            style="" if recording else "drop",
            **AUDIO_FILES,
        )
        hint = "One file with two or more channels, or one per microphone."
        yield text("formats", hint, visible=not recording)
        count = partial(self.set, "n_sources")
        yield for_field(
            [draft.setup], "n_sources", count, span=2, empty="count", visible=bool(recording)
        )
        for side, label in enumerate(("From (s)", "To (s)")):
            value = (draft.uploads.crop or (0, round(recording.seconds, 3) if recording else 0))[
                side
            ]
            yield number(
                label,
                partial(self.edit, scene_edits.crop, side),
                round(value, 3),
                label,
                empty=("start", "end")[side],
                tip="Only this part of the recording is separated.",
                span=2,
                visible=bool(recording),
                disabled=arriving,
            )
        names = ", ".join(sound.name for sound in references)
        yield self.upload(
            "references",
            _read_references,
            after="mixture",
            text=f"References: {names}" if references else "Add references (optional)",
            tip="Each source alone, one file each. They score a run, and never steer it.",
            span=5 if references else 6,
            visible=bool(recording or arriving),
            **AUDIO_FILES,
        )
        forget = partial(self.edit, Draft.with_uploads, references=())
        spec = {
            "style": "bare",
            "span": 1,
            "visible": bool(references),
            "tip": "Remove the references",
        }
        yield button("forget", "Remove the references", forget, "close", **spec)


def _read_recording(files: list[File]) -> Deed:
    new = {"recording": Sound.read(files), "references": (), "crop": None, "saved_as": ""}
    return Deed(lambda draft: draft.with_uploads(**new))


def _read_references(files: list[File]) -> Deed:
    sounds = tuple(Sound.read_each(files))
    return Deed(lambda draft: draft.with_uploads(references=sounds))


def _summary(take: Take) -> str:
    scene, room = take.scene, take.scene.room
    samples, channels = scene.mixture.shape
    length = f"{round(samples / scene.rate, 1):g} s at {scene.rate / 1000:g} kHz"
    if not room:
        return f"{channels} microphones, {length}."
    talkers = counted(len(room.talkers), "talker")
    return (
        f"{talkers}, {channels} microphones, {length}; echoes last {scene.measured_rt60:.2f} s "
        "(RT60)."
    )
