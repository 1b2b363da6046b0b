"""A recipe: the stages of a separation and the settings that they have in common."""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, islice
from typing import Any, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from .. import limits
from ..errors import InputError
from . import kinds
from .fields import Settings, searched
from .stage import Stage

Parse = Callable[[int, Any], Stage]  # from a stage's index and its JSON object

FORMAT = 1
OPTIONAL = ("beta", "excerpt_seconds", "components")  # these count only if a stage `uses` them


class Recipe(Settings):
    """Stages that run in order, each from where the one before it stopped.

    >>> recipe = Recipe(stages=(Fca(), Sawada(), Fca(lags=(2, 4), update="mu", share=4)))
    >>> Recipe.from_json(recipe.to_json()) == recipe
    True
    """

    stages: tuple[Stage, ...] = Field(max_length=limits.MAX_STAGES)
    window_ms: float = Field(
        default=128.0,
        ge=4,
        le=1024,
        title="STFT window (ms)",
        description="The length of one frame.",
        json_schema_extra=searched(times=(0.5, 3)),
    )
    hop_ms: float = Field(
        default=32.0,
        ge=1,
        le=512,
        title="STFT shift (ms)",
        description="The time from one frame to the next, and so the unit of the lags.",
    )
    window: Literal["hann", "sine"] = Field(
        default="hann",
        title="Window shape",
        description="A sine window keeps more of a frame's edges, and so acts like a longer one.",
    )
    beta: float = Field(
        default=1e-3,
        ge=1e-6,
        le=1,
        title="Noise power β",
        description="The noise that FCA assumes, relative to the mixture in each bin.",
        json_schema_extra=searched(between=(1e-4, 1e-2)),
    )
    band_hz: float | None = Field(
        default=None,
        ge=1000,
        le=limits.MAX_RATE,
        title="Fitted band (Hz)",
        description="The stages work below this frequency; a cheaper model carries them above it.",
        json_schema_extra=searched(),
    )
    excerpt_seconds: float | None = Field(
        default=None,
        ge=4,
        le=limits.MAX_SECONDS,
        title="Fitted excerpt (s)",
        description="The stages hear this much of a longer recording; the rest only fits powers.",
        json_schema_extra=searched(),
    )
    components: int | None = Field(
        default=None,
        ge=2,
        le=limits.MAX_CHANNELS,
        title="Fitted channels M",
        description="FCA keeps this many principal components of a larger array in each bin.",
        json_schema_extra=searched(),
    )

    @field_validator("stages", mode="before")
    @classmethod
    def _parse(cls, stages: Any) -> Any:
        return _each_parsed(stages, lambda _, fields: kinds.parse(fields))

    @field_serializer("stages")
    def _dump(self, stages: tuple[Stage, ...]) -> list[dict[str, Any]]:
        return [stage.model_dump(mode="json") for stage in stages]

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_order(self.stages)
        if not self.window_ms / 16 <= self.hop_ms <= self.window_ms / 2:
            raise InputError(
                f"A shift of {self.hop_ms:g} ms does not suit a window of {self.window_ms:g} ms. "
                f"Choose {self.window_ms / 16:g} to {self.window_ms / 2:g} ms.",
                "hop_ms",
            )
        if self.steps - len(self.stages) > limits.MAX_ITERATIONS:
            raise InputError(
                f"The schedule has more than {limits.MAX_ITERATIONS} iterations. Shorten it.",
                "iterations",
            )
        return self

    @property
    def steps(self) -> int:
        return sum(stage.steps for stage in self.stages)

    @property
    def lag_sets(self) -> list[tuple[int, ...]]:
        """The lags of the model after each stage."""
        none: tuple[int, ...] = ()
        return list(accumulate(self.stages, lambda lags, s: s.lags_after(lags), initial=none))[1:]

    @property
    def lags(self) -> tuple[int, ...]:
        """Every non-zero lag that a stage uses."""
        return tuple(sorted(set().union(*self.lag_sets)))

    def has_parts(self, stage_index: int = -1) -> bool:
        """Whether its sources have early and late parts at its end, or during a stage."""
        if stage_index == len(self.stages):  # the extension follows the fit
            stage_index = max(n for n, stage in enumerate(self.stages) if stage.role != "after")
        return bool(self.lag_sets[stage_index])

    def heeds(self, name: str) -> bool:
        """Whether one of its own fields has any effect on these stages."""
        return name not in OPTIONAL or any(name in stage.uses for stage in self.stages)

    def used(self, name: str) -> Any:
        return getattr(self, name) if self.heeds(name) else None

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **self.model_dump(mode="json")}, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, parse: Parse | None = None) -> "Recipe":
        """Read what `to_json` wrote, or a person did. `parse` makes stages in another way."""
        try:
            data = json.loads(
                text.removeprefix("\ufeff") if isinstance(text, str) else text,
                object_pairs_hook=_without_repeats,
            )
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            raise InputError(f"The recipe is not valid JSON: {error}. Fix it.", "recipe") from None
        if not isinstance(data, dict):
            raise InputError('A recipe is a JSON object like {"stages": [...]}.', "recipe")
        version = data.pop("format", FORMAT)
        if version not in (FORMAT, str(FORMAT)):
            raise InputError(
                f"The recipe has format {version!r:.20}, and this version of Unweave reads format "
                f"{FORMAT}. Upgrade Unweave if the file comes from a newer one.",
                "recipe",
            )
        if parse:
            data["stages"] = _each_parsed(data.get("stages"), parse)
        return cls(**data)


COMMON = tuple(name for name in Recipe.model_fields if name != "stages")


def _each_parsed(stages: Any, parse: Parse) -> Any:
    if not isinstance(stages, Iterable) or isinstance(stages, str | Mapping):
        return stages  # which the field's own check refuses
    parsed = []
    for index, stage in enumerate(islice(stages, limits.MAX_STAGES + 1)):
        try:
            parsed.append(stage if isinstance(stage, Stage) else parse(index, stage))
        except InputError as error:
            raise InputError(f"Stage {index + 1}: {error}", error.setting) from None
    return parsed


def _check_order(stages: tuple[Stage, ...]) -> None:
    if not stages:
        raise InputError("The schedule is empty. Add a stage, or choose a preset.", "stages")
    fitted = finished = False
    for number, stage in enumerate(stages, start=1):
        fault, name = "", f"Stage {number}, {stage.label},"
        if finished and stage.role != "after":
            fault = f"{name} follows a stage on the finished sources. Move it earlier."
        elif fitted and stage.role == "before":
            fault = f"{name} works on the recording. Put it before the stages that separate."
        elif fitted and stage.role == "start":
            fault = f"{name} would discard the stages before it. Make it the first."
        elif not fitted and stage.role in ("later", "align", "after"):
            deed = "align" if stage.role == "align" else "work on"
            fault = f"{stage.label} has nothing to {deed}. Put FCA or FDICA before it."
        if fault:
            raise InputError(fault, "stages")
        fitted, finished = stage.role != "before", stage.role == "after"
    if not fitted:
        raise InputError("No stage separates anything. Add FCA or FDICA.", "stages")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if key in seen and repr(seen[key]) != repr(value):
            raise InputError(f"The recipe sets {key!r} twice. Remove one of them.", "recipe")
        seen[key] = value
    return seen
