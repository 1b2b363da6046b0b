"""Everything that the controls set, as one checked value. Links and lessons hold nothing else."""

from typing import Annotated, Any, Literal

from pydantic import Field, InstanceOf, field_validator

from unweave import Method, Recipe, limits
from unweave.pipeline.fields import Settings
from unweave.scenes import DEMO, DEMOS, Room, check_room


class Setup(Settings):
    """A scene and a method. What a setting does to the method is decided in `unweave.settings`."""

    scene: Literal["demo", "room", "file"] = "demo"
    demo: Literal[*DEMOS] = "classic"  # type: ignore[valid-type]
    room: Room = DEMO
    # For a demo or a room, which otherwise has one source per talker.
    assume: Literal["count"] | Annotated[int, Field(ge=1, le=limits.MAX_SOURCES)] | None = None
    n_sources: int | None = Field(
        default=None,
        ge=1,
        le=limits.MAX_SOURCES,
        title="Sources N",
        description="How many talkers there are. Leave it empty to have them counted.",
    )
    seed: int = Field(
        default=0,
        ge=0,
        le=limits.MAX_SEED,
        title="Seed",
        description="Chooses the random start; the same seed repeats a run.",
    )
    method: InstanceOf[Method] = Method()

    @field_validator("room", mode="before")
    @classmethod
    def _place_talkers(cls, room: Any) -> Any:
        return room if isinstance(room, Room) else Room.described(room)

    @property
    def sources(self) -> int | None:
        """None if they are to be counted."""
        if self.scene == "file":
            return self.n_sources
        return None if self.assume == "count" else self.assume or len(self.simulated.talkers)

    @property
    def simulated(self) -> Room:
        return DEMOS[self.demo].room if self.scene == "demo" else self.room

    @property
    def title(self) -> str:
        """What a run with these settings is called."""
        method = self.method
        if method.stages is None and method.settings.get("lags") == ():
            return f"{method.preset} without lags"
        return method.name + ", edited" * (method.stages is None and not method.is_preset)

    def recipe(self, channels: int = 2, counted: int = 1) -> Recipe:
        return self.method.recipe(self.sources or counted, channels)

    def change(self, /, **changes: Any) -> "Setup":
        """A checked copy. Besides the fields, it takes whatever `Method.change` does.

        >>> Setup().change(preset="fdica-manifold", mu=10)
        """
        if changes.get("lags", ()) is None:  # as for `unweave.separate`
            del changes["lags"]
        if "room" in changes:
            changes.setdefault("scene", "room")
        if "demo" in changes:
            changes.setdefault("scene", "demo")
        own = {name: changes.pop(name) for name in OWN if name in changes}
        setup = self.replace(**own, method=self.method.change(**changes))
        check_room(setup.room)
        setup.recipe()
        return setup

    def with_recipe(self, recipe: Recipe, channels: int, counted: int = 1) -> "Setup":
        same = self.recipe(channels, counted) == recipe
        return self if same else self.replace(method=self.method.choose(recipe))

    def changes(self) -> dict[str, Any]:
        """What `change` needs to make this from the default, as JSON values."""
        unused = {
            "demo": {"room", "n_sources"},
            "room": {"demo", "n_sources"},
            "file": {"demo", "room", "assume"},
        }
        exclude = {"method", *unused[self.scene]}
        own = self.model_dump(mode="json", exclude_defaults=True, exclude=exclude)
        return own | self.method.changes()


OWN = tuple(name for name in Setup.model_fields if name != "method")
OPENING = Setup(demo="three")  # for a page without settings; a link or lesson names its demo
