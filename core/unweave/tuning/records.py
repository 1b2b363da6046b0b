"""What a study is asked for, and what it has found so far. That is its file, too."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from .. import __version__, limits
from ..errors import InputError
from ..io.files import FilePath, check_file, replacing
from ..pipeline.fields import Settings

FORMAT = 1
APPLICATION = "unweave-study"
USUAL_TRIALS = 60
_LARGEST_FILE = 100_000_000  # bytes

Figures = dict[str, float | None]


class Goal(Settings):
    """The arguments of `tune` that steer the search."""

    trials: int | None = Field(
        default=None,
        ge=1,
        le=limits.MAX_TRIALS,
        title="Trials",
        description="How many recipes to try.",
    )
    minutes: float | None = Field(
        default=None,
        gt=0,
        le=100_000,
        title="Minutes",
        description="The most that the whole study may take.",
    )
    max_run_seconds: float | None = Field(
        default=None,
        gt=0,
        le=limits.MAX_SECONDS,
        title="Cap (s)",
        description="A recipe that takes longer than this on any scene is dropped.",
    )
    measure: str = "sdr"
    search: tuple[str, ...] | None = None
    held_out: int | None = Field(default=None, ge=1)
    sampler: Literal["tpe", "random"] = "tpe"
    parallel: int = Field(default=1, ge=1, le=256)


class Trial(BaseModel):
    """One recipe. It has a score and a time for each tuning scene that it has run on."""

    number: int  # from 1
    params: dict[str, Any]  # Optuna's
    settings: dict[str, Any]  # its changes to the baseline, as for `Method.change`
    scores: dict[int, float] = {}  # by the scene's index
    seconds: list[float] = []
    gain: float | None = None  # over the baseline on all of them; an estimate if it was dropped
    state: Literal["running", "complete", "dropped", "too slow", "failed"] = "running"
    error: str = ""


class Progress(BaseModel):
    application: str = APPLICATION
    format: int = FORMAT
    version: str = __version__
    key: str  # the same where the scenes, the baseline and the goal but for its budget are
    seconds: float = 0  # spent so far
    runs: dict[str, tuple[Figures, str]] = {}  # and any error, outside the search, by cell key
    trials: list[Trial] = []

    @classmethod
    def read(cls, path: FilePath | None, key: str) -> "Progress":
        """That of an earlier go at this study, if any. Refuses any other file."""
        if path is not None:
            check_file(path)
        if path is None or not Path(path).exists():
            return cls(key=key)
        with Path(path).open("rb") as file:
            text = file.read(_LARGEST_FILE)
        try:
            found = cls.model_validate(json.loads(text))
            if (found.application, found.key) == (APPLICATION, key) and found.format <= FORMAT:
                return found
        except (ValueError, RecursionError):
            pass
        raise InputError(
            f"'{path}' holds something other than this study, such as one of other scenes, another "
            "recipe or a newer Unweave. Choose another name, or delete it.",
            "study",
        )

    def write(self, path: FilePath | None) -> None:
        if path is not None:
            with replacing(path) as file:
                file.write(json.dumps(self.model_dump(), indent=1).encode())
