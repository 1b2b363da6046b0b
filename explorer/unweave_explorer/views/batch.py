"""What the Sweep and Tune tabs share: the choice of scenes, starting, and taking results away."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

from unweave.wording import counted

from ..components.fields import number, plain_words
from ..components.form import Control, button, select, text
from ..components.widgets import Box
from ..jobs.batch import MAX_SCENES, Batch, SceneSet
from ..jobs.queue import QUEUE
from ..jobs.separation import COMPILING
from ..state.editor import Deed
from ..state.material import File, read_set
from ..state.takes import Draft
from .base import AUDIO_FILES, Tab

_SETS = {
    "scenes": (
        "Scenes (zip)",
        "A folder for each scene, with mixture.wav, source_1.wav, source_2.wav and so on.",
    ),
    "responses": (
        "Impulse responses",
        "A file for each position, with a channel per microphone; or a zip with a folder for each "
        "room. The Room tab gives the talkers, microphones, duration, noise and turns.",
    ),
    "speech": ("Speech", "Clips for the talkers, or a zip of them. By default the bundled voices."),
}


class BatchTab(Tab):
    usual_scenes: ClassVar[int]
    noun: ClassVar[str]

    def lay_out(self) -> Box:
        self.gallery.box.mark("tall", True)
        return super().lay_out()

    @property
    def job(self) -> Any:
        return self.work.batches.get(self.title)

    @property
    def going(self) -> bool:
        return bool(self.job and not self.job.outcome)

    def tick(self, report: bool) -> None:
        if report and self.job in QUEUE:
            self.refresh()

    def scene_controls(self) -> Iterator[Control]:
        draft, scenes = self.work.draft, self._scenes
        is_room, material = draft.setup.scene != "file", draft.uploads.material
        options = [
            ("varied", "This room, varied" if is_room else "This recording"),
            *(("scenes", "Your scenes"), ("responses", "Your measured rooms")),
        ]
        tip = "Varied rooms have other positions and speech. Or upload scenes or measured rooms."
        yield select("set", partial(self.choose, "set"), options, scenes.kind, label="On", tip=tip)
        yield number(
            "scenes",
            partial(self.choose, f"{self.title} scenes"),
            scenes.size,
            "Scenes",
            *(1, MAX_SCENES, True),
            tip="The more scenes there are, the smaller a difference can be told from chance.",
            style="short",
            visible=scenes.kind == "responses" or (scenes.kind == "varied" and is_room),
        )
        wanted = {"scenes": ["scenes"], "responses": ["responses", "speech"]}.get(scenes.kind, [])
        for kind, (label, tip) in _SETS.items():
            noun = {"scenes": "scene", "responses": "room", "speech": "clip"}[kind]
            count = len(getattr(material, kind))
            yield self.upload(
                f"own {kind}",
                partial(_read, kind, self.work.history.largest_file),
                text=counted(count, noun) if count else label,
                tip=tip,
                visible=kind in wanted,
                accept=f".zip,{AUDIO_FILES['accept']}",
                multiple=True,
            )
        skipped = [each for kind in wanted for each in material.skipped.get(kind, ())]
        self._skipped = [*dict.fromkeys([*skipped, *self.skipped_by_job()])]

    def skipped_by_job(self) -> list[str]:
        return list(getattr(self.job.cells, "skipped", ())) if self.job else []

    def transport(
        self, label: str, start: Callable[[], None], stop: Callable[[], None]
    ) -> Iterator[Control]:
        yield button("grid", label, start, "play", style="primary", disabled=self.going)
        words = f"Stop the {self.noun}"
        yield button("halt", words, stop, "stop", style="bare", tip=words, disabled=not self.going)
        more = f" And {len(self._skipped) - 5} more." * (len(self._skipped) > 5)
        said = " ".join(self._skipped[:5]) + more
        yield text("skipped", said, "notice line", visible=bool(said))

    def start(self, make: Callable[[Draft, SceneSet], Batch]) -> None:
        def plan(draft: Draft) -> None:
            begin = partial(self.work.start_batch, self.title)
            self.page.errands.start(self.noun, partial(make, draft, scenes), begin, "grid")

        scenes = self._scenes
        if not self.page.just_refused:
            self.work.afterwards(plan)

    def load(self, draft: Draft, name: str) -> None:
        self.edit(Draft.like, draft)
        self.work.run(name=name)

    def status(self, *own: str) -> Control:
        job, ahead = self.job, QUEUE.ahead_of(self.job)
        parts = [f"{job.title}:", *own]
        parts += ["The sidebar has changed since."] * (job.draft.run_key != self.work.draft.run_key)
        parts += ["Compiling the kernels."] * COMPILING.is_set()
        parts += [f"Place {ahead} in the queue."] * bool(ahead and not job.outcome)
        parts += [str(job.error)] * bool(job.error)
        return text(f"about {self.noun}", plain_words(" ".join(filter(None, parts))), "hint grow")

    def for_paper(self, files: Callable[[], Mapping[str, str]], methods: str) -> Iterator[Control]:
        tip = "Every table as CSV and LaTeX, every plot as SVG with its data, and the methods."
        yield button(
            "paper",
            "For a paper",
            partial(self.page.download_all, self.noun, files),
            "down",
            tip=tip,
        )
        yield self.copier("methods", methods, "A short paragraph with the version and references.")

    @property
    def _scenes(self) -> SceneSet:
        return SceneSet(
            self.chosen("set", "varied"), self.chosen(f"{self.title} scenes", self.usual_scenes)
        )


def _read(kind: str, max_bytes: int, files: list[File]) -> Deed:
    found = read_set(kind, files, max_bytes)
    return Deed(
        lambda draft: draft.with_uploads(material=draft.uploads.material.with_set(kind, *found))
    )
