"""Lessons: small TOML files that set the controls, ask a question and offer runs to try."""

import logging
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from unweave.errors import InputError
from unweave.pipeline.fields import Settings

from .state.setups import Setup

Tab = Literal["Permutations", "Model", "Room", "Runs", "Sweep"]
_LARGEST_FILE = 100_000  # bytes


class Lesson(Settings):
    title: str
    question: str
    look: str = ""
    listen: str = ""
    answer: str = ""
    tab: Tab = "Permutations"
    settings: dict[str, Any] = Field(default={})  # as for `Setup.change`
    trials: dict[str, dict[str, Any]] = Field(default={}, max_length=12)  # changes, by their label

    def setup(self, trial: str | None = None) -> Setup:
        """The controls for a trial; by default for the first."""
        changes = self.trials[trial] if trial else next(iter(self.trials.values()), {})
        settings = {**self.settings, **changes}
        if "preset" in changes and "stages" not in changes:
            settings.pop("stages", None)
        if "room" in changes and "scene" not in changes:
            settings["scene"] = "room"
        return Setup().change(**settings)


def parse(content: bytes) -> Lesson:
    """Read a lesson, and check every setting in it."""
    if len(content) > _LARGEST_FILE:
        raise InputError("That file is too large to be a lesson. Choose a .toml file.", "lesson")
    try:
        lesson = Lesson(**tomllib.loads(content.decode("utf-8-sig")))
        for trial in (None, *lesson.trials):
            lesson.setup(trial)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The lesson cannot be opened. {error}", "lesson") from None
    return lesson


def in_folder(folder: Path) -> list[Lesson]:
    """The lessons in a folder, in the order of their file names. Bad ones are named and skipped."""
    lessons = []
    for path in sorted(folder.glob("[!.]*.toml")):  # macOS leaves a hidden ._ file beside each
        try:
            lessons.append(parse(path.read_bytes()))
        except (InputError, OSError) as error:
            logging.getLogger(__name__).warning("'%s' is left out. %s", path, error)
    return lessons


def bundled() -> list[Lesson]:
    """The six lessons that come with Unweave."""
    return in_folder(Path(str(files(__package__) / "bundled_lessons")))
