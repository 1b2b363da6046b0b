"""Lessons: small TOML files whose steps explain, ask for a prediction, and offer runs to try."""

import logging
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from unweave.errors import InputError
from unweave.pipeline.fields import Settings

from . import tracks
from .prose import prose
from .state.setups import Setup

Tab = Literal[
    "Overview",
    "Lanes",
    "One bin",
    "Permutations",
    "Model",
    "Equations",
    "Room",
    "Runs",
    "Sweep",
    "Tune",
    "Glossary",
]
_LARGEST_FILE = 100_000  # bytes
_MOST_FORMULAS = 200


class Step(Settings):
    text: str = ""
    question: str = ""
    choices: dict[str, str] = Field(default={}, max_length=6)  # the feedback to each, by its label
    right: str = ""
    look: str = ""
    listen: str = ""
    answer: str = ""
    tab: Tab | None = None
    bins: tuple[float, float] | None = None  # in Hz, for the tab One bin
    stage: int | None = Field(default=None, ge=1)  # for the tab Equations
    settings: dict[str, Any] = Field(default={})  # changes to the lesson's
    trials: dict[str, dict[str, Any]] = Field(default={}, max_length=12)  # changes, by their label
    hear: dict[str, str] = Field(default={}, max_length=12)  # tracks, by their label

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.choices or self.right) and self.right not in self.choices:
            raise InputError(f"right is {self.right!r:.40}. Make it one of the step's choices.")
        if unknown := [words for words in self.hear.values() if not tracks.parse(words)]:
            raise InputError(
                f"There is no track {unknown[0]!r:.40}. Use mixture, noise, microphone 2, talker "
                "1, "
                "source 1, source 1 dry or 10 dB."
            )
        return self

    @property
    def texts(self) -> list[str]:
        return [
            self.text,
            self.question,
            self.look,
            self.listen,
            self.answer,
            *self.choices.values(),
        ]


class Lesson(Settings):
    title: str
    minutes: int | None = Field(default=None, ge=1, le=600)
    settings: dict[str, Any] = Field(default={})  # as for `Setup.change`
    steps: tuple[Step, ...] = Field(min_length=1, max_length=40)
    is_plain: bool = False  # whether its texts have no Markdown and no formulas

    def setup(self, index: int = 0, trial: str | None = None) -> Setup:
        """The controls for a trial of a step; by default for the first."""
        step, settings = self.steps[index], self.settings
        for changes in (
            step.settings,
            step.trials[trial] if trial else next(iter(step.trials.values()), {}),
        ):
            settings = {**settings, **changes}
            if "preset" in changes and "stages" not in changes:
                settings.pop("stages", None)
            for scene in {"room", "demo"} & changes.keys() if "scene" not in changes else ():
                settings["scene"] = scene
        return Setup().change(**settings)


def parse(content: bytes, thorough: bool = True) -> Lesson:
    """Read a lesson. If `thorough`, check every setting and formula in it."""
    if len(content) > _LARGEST_FILE or content.count(b"$") > 4 * _MOST_FORMULAS:
        raise InputError("That file is too large to be a lesson. Choose a .toml file.", "lesson")
    try:
        fields = tomllib.loads(content.decode("utf-8-sig"))
        lesson = Lesson(**(fields if "steps" in fields else _as_one_step(fields)))
        for index, step in enumerate(lesson.steps if thorough else ()):
            for trial in (None, *step.trials):
                lesson.setup(index, trial)
            list(map(prose, () if lesson.is_plain else step.texts))
    except (ValueError, RecursionError) as error:
        raise InputError(f"The lesson cannot be opened. {error}", "lesson") from None
    return lesson


def in_folder(folder: Path, thorough: bool = True) -> list[Lesson]:
    """The lessons in a folder, in the order of their file names. Bad ones are named and skipped."""
    lessons = []
    for path in sorted(folder.glob("[!.]*.toml")):  # macOS leaves a hidden ._ file beside each
        try:
            lessons.append(parse(path.read_bytes(), thorough))
        except (InputError, OSError) as error:
            logging.getLogger(__name__).warning("'%s' is left out. %s", path, error)
    return lessons


@cache
def bundled() -> list[Lesson]:
    """The course that comes with Unweave."""
    return in_folder(Path(str(files(__package__) / "bundled_lessons")), thorough=False)


def _as_one_step(fields: dict[str, Any]) -> dict[str, Any]:
    """A lesson without steps has the fields of one beside its title and settings."""
    if "question" not in fields:
        raise InputError("The setting 'question' is missing. Add it, or add [[steps]].")
    own: dict[str, Any] = {
        name: fields.pop(name) for name in ("title", "minutes", "settings") if name in fields
    }
    return {**own, "steps": [{"tab": "Permutations", **fields}], "is_plain": True}
