"""A recipe: the stages of a separation and the settings that they have in common."""

import json
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from . import limits
from .errors import InputError
from .stages import Fca, Settings, Stage

FORMAT = 1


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
    )
    band_hz: float | None = Field(
        default=None,
        ge=1000,
        le=limits.MAX_RATE,
        title="Fitted band (Hz)",
        description="The stages work below this frequency; a cheaper model carries them above it.",
    )
    excerpt_seconds: float | None = Field(
        default=None,
        ge=4,
        le=limits.MAX_SECONDS,
        title="Fitted excerpt (s)",
        description="The stages hear this much of a longer recording; the rest only fits powers.",
    )
    components: int | None = Field(
        default=None,
        ge=2,
        le=limits.MAX_CHANNELS,
        title="Fitted channels M",
        description="FCA keeps this many principal components of a larger array in each bin.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.stages:
            raise InputError("The schedule is empty. Add a stage, or choose a preset.", "stages")
        if self.stages[0].role == "align":
            raise InputError(
                f"{self.stages[0].label} has nothing to align. Put FCA or FDICA before it.",
                "stages",
            )
        for number, stage in enumerate(self.stages[1:], start=2):
            if stage.role == "start":
                raise InputError(
                    f"Stage {number}, {stage.label}, would discard the stages before it. "
                    "Make it the first.",
                    "stages",
                )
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
    def lags(self) -> tuple[int, ...]:
        """Every non-zero lag that a stage uses."""
        used = (stage.lags for stage in self.stages if isinstance(stage, Fca))
        return tuple(sorted(set().union(*used)))

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **self.model_dump(mode="json")}, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Recipe":
        """Read what `to_json` wrote, or a person did."""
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
        return cls(**data)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if key in seen and repr(seen[key]) != repr(value):
            raise InputError(f"The recipe sets {key!r} twice. Remove one of them.", "recipe")
        seen[key] = value
    return seen
