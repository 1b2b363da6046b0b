"""What a saved run holds, and the check that saving and loading share."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from .. import limits
from ..errors import InputError
from ..io.recording import check_rate, check_size
from ..io.streams import Sound, Stack, Tracks, peak
from ..pipeline.alignment import Alignment
from ..pipeline.result import Details, Result
from ..pipeline.separator import Separator
from ..pipeline.stage import Role
from ..pipeline.stft import Stft
from ..scenes import Room, Scene, check_room

FORMAT = 2
SUFFIX = ".unweave"
APPLICATION = "unweave"
ALIGNMENT_ARRAYS = ("frequencies", "activities", "iterations", "matrices", "order")
ALIGNMENT_SCORES = ("truth", "match")  # only with references

# Lists stop at their first fault, since a report of millions of faults would fill the memory.
_PER_SOURCE = Field(max_length=limits.MAX_SOURCES, fail_fast=True)
Figures = Annotated[list[float], _PER_SOURCE]
Texts = Annotated[tuple[str, ...], Field(fail_fast=True)]


class SavedRun(NamedTuple):
    scene: Scene
    result: Result
    name: str
    settings: dict[str, Any] | None


class _Record(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="strings", from_attributes=True)


class StepRecord(_Record):
    index: int = Field(ge=0, lt=2**31)
    total: int = Field(ge=1, lt=2**31)
    stage: str
    stage_index: int = Field(ge=0)
    iteration: int = Field(ge=0, lt=2**31)
    segment: int = Field(ge=0, lt=2**31)
    log_likelihood: float | None
    j: float | None
    sdr: Figures | None
    seconds: float
    reused: bool


class ScoresRecord(_Record):
    figures: dict[str, Figures] = Field(max_length=100)
    match: Annotated[list[int], _PER_SOURCE]


class SeparatorRecord(_Record):
    kind: str  # of the fit
    fields: dict[str, JsonValue]  # those of the fit's that are no arrays
    rate: int
    used: tuple[int, ...] = Field(max_length=limits.MAX_CHANNELS, fail_fast=True)


class SceneRecord(_Record):
    name: str
    rate: int
    room: Room | None
    measured_rt60: float | None

    @field_validator("room", mode="before")
    @classmethod
    def _few_talkers(cls, room: Any) -> Any:
        if isinstance(room, dict) and len(room.get("talkers", ())) > limits.MAX_SOURCES:
            raise ValueError("too many talkers")
        return room


class Manifest(_Record):
    """run.json: everything but the recipe and the arrays."""

    application: str
    format: int
    version: str | None = Field(default=None, max_length=100)  # of Unweave, which computed it
    name: str
    settings: dict[str, JsonValue] | None
    scene: SceneRecord
    seed: int = Field(ge=0, lt=2**32)
    seconds: float
    notices: Texts
    scores: ScoresRecord | None
    mixture_sdr: Figures | None
    lags: tuple[int, ...] = Field(max_length=limits.MAX_DIMENSION, fail_fast=True)
    alignment_stages: tuple[int, ...] = Field(max_length=limits.MAX_STAGES, fail_fast=True)
    roles: tuple[Role, ...] = Field(max_length=limits.MAX_STAGES, fail_fast=True)  # of the stages
    separator: SeparatorRecord | None
    arrays: Texts  # their files, so that none goes missing unnoticed
    steps: tuple[StepRecord, ...] = Field(min_length=1, fail_fast=True)


def check_contents(scene: Scene, result: Result) -> None:
    """Refuse parts that do not belong together or are beyond the limits."""
    _check_scene(scene)
    _check_audio(result, scene)
    _check_figures(result, 0 if scene.references is None else len(scene.references))
    _check_model(result.details)
    for alignment in result.details.alignments:
        _check_alignment(alignment, len(result.recipe.stages))
    if result.separator:
        _check_separator(result.separator, scene.mixture.shape[1])


def _require(holds: object, part: str) -> None:
    if not holds:
        raise InputError(f"The {part} and the rest of the run do not fit together.", "file")


def _check_array(array: Sound | Tracks | None, kinds: str, part: str, *shape: int | None) -> None:
    """A size of None stands for any size but zero."""
    if array is None:
        return
    _require(array.dtype.kind in kinds and array.ndim == len(shape) and all(array.shape), part)
    _require(all(n in (size, None) for size, n in zip(array.shape, shape, strict=True)), part)


def _check_sound(array: Sound | Tracks | None, part: str, *shape: int | None) -> None:
    _check_array(array, "fiu", part, *shape)
    sounds: Any = [] if array is None else array if isinstance(array, Stack) else [array]
    if not np.isfinite([peak(sound) for sound in sounds]).all():
        raise InputError(f"There are NaN or infinite samples in the {part}.", "file")


def _check_scene(scene: Scene) -> None:
    _check_sound(scene.mixture, "mixture", None, None)
    length, channels = scene.mixture.shape
    check_size(length, channels, check_rate(scene.rate))
    if (references := scene.references) is not None:
        shape = (None, length) if references.ndim == 2 else (None, length, None)
        _check_sound(references, "references", *shape)
        _require(len(references) <= limits.MAX_SOURCES, "references")
        _require(references.shape[2:] in [(), (1,), (channels,)], "references")
    talkers = None
    if scene.room:
        check_room(scene.room)
        talkers = len(scene.room.talkers)
        _require((scene.room.microphones, scene.room.rate) == (channels, scene.rate), "room")
    _check_sound(scene.impulse_responses, "impulse responses", talkers, None, channels)


def _check_audio(result: Result, scene: Scene) -> None:
    _check_sound(result.tracks, "sources", None, *scene.mixture.shape)
    _require(len(result.tracks) <= limits.MAX_SOURCES and result.rate == scene.rate, "sources")
    _check_sound(result.early_tracks, "early parts", *result.tracks.shape)


def _check_figures(result: Result, references: int) -> None:
    sources = len(result.tracks)
    for step in result.steps:
        _check_array(step.sdr, "f", "curves", None)
        _require(step.stage_index <= len(result.recipe.stages), "curves")
    _check_array(result.mixture_sdr, "f", "scores", sources)
    if result.scores:
        _require("sdr" in result.scores.figures, "scores")
        for values in (result.scores.match, *result.scores.figures.values()):
            _check_array(values, "fi", "scores", sources)
        count = references or limits.MAX_SOURCES
        _require(all(-1 <= match < count for match in result.scores.match), "scores")


def _check_model(details: Details) -> None:
    _check_array(details.frequencies, "f", "model", None)
    if details.covariances is None:
        return
    bins = 0 if details.frequencies is None else len(details.frequencies)
    size = (0, *details.covariances.shape)[-1]
    _check_array(details.covariances, "c", "model", bins, None, size, size)
    _require(details.covariances.shape[1] <= limits.MAX_SOURCES, "model")
    _require(size % (1 + len(details.lags)) == 0, "model")


def _check_alignment(alignment: Alignment, stages: int) -> None:
    part = "alignment"
    _require(0 <= alignment.stage_index < stages, part)
    _check_array(alignment.activities, "f", part, None, None, None)
    bins, components, _ = alignment.activities.shape
    _require(components <= limits.MAX_SOURCES, part)
    _check_array(alignment.frequencies, "f", part, bins)
    _check_array(alignment.iterations, "iu", part, None)
    snapshots = len(alignment.iterations)
    _check_array(alignment.matrices, "fiub", part, snapshots, bins, components, components)
    _check_array(alignment.order, "iu", part, bins, components)
    _check_array(alignment.match, "iu", part, components)
    _check_array(alignment.truth, "iu", part, bins, components)
    _require(alignment.order.min() >= 0 and alignment.order.max() < components, part)


def _check_separator(separator: Separator, channels: int) -> None:
    part, recipe, used = "separator", separator.recipe, separator.used
    sources, heard, bins = separator.fit.shape
    _require(separator.fit.talkers > 0 and sources <= limits.MAX_SOURCES + 1, part)
    _require(len(set(used) & set(range(channels))) == len(used) == heard, part)
    _check_sound(separator.restore, part, channels, heard)
    _require(
        bins <= Stft.at(check_rate(separator.rate), recipe.window_ms, recipe.hop_ms).bins, part
    )
    _require(all(np.isfinite(array).all() for array in separator.fit.arrays.values()), part)
