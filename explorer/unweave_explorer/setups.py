"""Everything that the controls set, as one checked value. Links and lessons hold nothing else."""

from typing import Any, Literal

from pydantic import Field, field_validator

from unweave import limits
from unweave.errors import InputError
from unweave.presets import PRESETS, preset
from unweave.recipes import Recipe
from unweave.scenes import DEMO, Room, check_room
from unweave.stages import Fca, Lag, Manifold, Settings, Stage

ALIGNMENT = ("mu", "start", "widths")  # these act on every Manifold stage
COMMON = tuple(name for name in Recipe.model_fields if name != "stages")
TUNABLE = (*ALIGNMENT, "share", *COMMON)


class Setup(Settings):
    """A scene and a method. The method is a preset, perhaps with its schedule or tuning changed."""

    scene: Literal["demo", "room", "file"] = "demo"
    room: Room = DEMO
    n_sources: int = Field(
        default=2,
        ge=1,
        le=limits.MAX_SOURCES,
        title="Sources N",
        description="How many sounds to separate the recording into.",
    )
    preset: str = "default"
    lags: tuple[Lag, ...] | None = Field(default=None, max_length=limits.MAX_DIMENSION)
    stages: tuple[Stage, ...] | None = Field(default=None, max_length=limits.MAX_STAGES)
    tuning: dict[str, Any] = Field(default={})  # by the names in TUNABLE
    seed: int = Field(
        default=0,
        ge=0,
        le=2**32 - 1,
        title="Seed",
        description="Chooses the random start; the same seed repeats a run.",
    )

    @field_validator("room", mode="before")
    @classmethod
    def _place_talkers(cls, room: Any) -> Any:
        """A room may give just the number of its talkers."""
        if isinstance(room, dict) and isinstance(room.get("talkers"), int):
            fields = Room.model_validate({**room, "talkers": ()})
            given = fields.model_dump(exclude_unset=True, exclude={"talkers"})
            return Room.around(room["talkers"], **given)
        return room

    @property
    def sources(self) -> int:
        return self.n_sources if self.scene == "file" else len(self.simulated.talkers)

    @property
    def simulated(self) -> Room:
        return DEMO if self.scene == "demo" else self.room

    @property
    def is_preset(self) -> bool:
        """Whether the preset's name and the lags say all there is to say about the recipe."""
        return self.stages is None and not self.tuning

    @property
    def name(self) -> str:
        return self.preset if self.stages is None else "custom"

    def recipe(self, channels: int = 2) -> Recipe:
        lags = self.lags if self.stages is None else None
        base = preset(self.preset, lags=lags, n_sources=self.sources, n_channels=channels)
        stages = base.stages if self.stages is None else self.stages
        if self.stages is not None and self.lags is not None:
            stages = _with_lags(stages, Fca(lags=self.lags).lags)
        return base.replace(stages=self._tuned(stages), **self._tuning(COMMON))

    def change(self, /, **changes: Any) -> "Setup":
        """A checked copy. Besides the fields, it takes the names in `TUNABLE`.

        >>> Setup().change(preset="fdica-manifold", mu=10)
        """
        tuning = {name: changes.pop(name) for name in TUNABLE if name in changes}
        start = self._reset_method(changes["preset"]) if "preset" in changes else self
        tuning = {**start.tuning, **tuning}
        if tuning.get("share", 1) is None:  # as scheduled
            del tuning["share"]
        setup: Setup = start.replace(**{**changes, "tuning": tuning})
        check_room(setup.room)
        Manifold(**setup._tuning(ALIGNMENT))
        Fca(**setup._tuning(("share",)))
        setup.recipe()
        return setup

    def with_stages(self, stages: tuple[Any, ...]) -> "Setup":
        """With a schedule edited by hand, which takes over from the settings that act on stages."""
        return self.replace(tuning=self._tuning(COMMON), lags=None).change(stages=stages)

    def with_recipe(self, recipe: Recipe, channels: int) -> "Setup":
        if self.recipe(channels) == recipe:
            return self
        common = {name: getattr(recipe, name) for name in COMMON}
        return self.replace(tuning=common).with_stages(recipe.stages)

    def changes(self) -> dict[str, Any]:
        """What `change` needs to make this from the default, as JSON values."""
        values = self.model_dump(mode="json", exclude_defaults=True)
        if self.scene != "room":
            values.pop("room", None)
        if self.scene != "file":
            values.pop("n_sources", None)
        for stage, fields in zip(self.stages or (), values.get("stages", ()), strict=True):
            fields["kind"] = stage.kind
        tuning = values.pop("tuning", {})
        return {**values, **tuning}

    def _reset_method(self, name: object) -> "Setup":
        if not isinstance(name, str) or name not in PRESETS:
            raise InputError(
                f"There is no such preset. Use one of: {', '.join(PRESETS)}.", "recipe"
            )
        lags = self.lags if PRESETS[name].takes_lags else None
        return self.replace(lags=lags, stages=None, tuning={})

    def _tuning(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: self.tuning[name] for name in names if name in self.tuning}

    def _tuned(self, stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
        tuned, aligned = [], False
        for stage in stages:
            if isinstance(stage, Manifold):
                stage = stage.replace(**self._tuning(ALIGNMENT))
            elif isinstance(stage, Fca) and aligned and "share" in self.tuning:
                stage = stage.replace(share=self.tuning["share"], smooth_hz=0)
            aligned |= stage.role == "align"
            tuned.append(stage)
        return tuple(tuned)


def _with_lags(stages: tuple[Stage, ...], lags: tuple[int, ...]) -> tuple[Stage, ...]:
    """Stages that had all the lags get all the new ones; the others keep their number of lags."""
    most = max((len(stage.lags) for stage in stages if isinstance(stage, Fca)), default=0)
    return tuple(
        stage.replace(lags=lags if len(stage.lags) == most else lags[: len(stage.lags)])
        if isinstance(stage, Fca) and stage.lags
        else stage
        for stage in stages
    )
