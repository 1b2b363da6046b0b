"""The cells of a sweep: each is one scene with one value of each setting."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import InputError
from ..io.recording import check_recording
from ..pipeline.checks import check_seed
from ..pipeline.kinds import code_digest
from ..pipeline.recipe import Recipe
from ..scenes import Clips, Room, Scene, load_scene, simulate
from ..scenes.room import ROOM_SETTINGS
from ..scenes.sets import Sifted
from ..settings import Choice, Method, plain, titles
from .subjects import Count, Scenes, Subject, digest, gather

Grid = Mapping[str, Iterable[Any]]

_RUN_SETTINGS = {"recipe": "Whole recipe", "seed": "Seed"}
OTHERS = _RUN_SETTINGS | ROOM_SETTINGS  # than those of a method


def sweepable(recipe: Recipe, simulated: bool = False) -> dict[str, str]:
    """The title of each setting that can be swept, by its name. Those of one stage come last."""
    room = {name: Room.titles()[field] for name, field in ROOM_SETTINGS.items() if simulated}
    every = _RUN_SETTINGS | titles(recipe) | room
    return dict(sorted(every.items(), key=lambda item: item[0].startswith("stage")))


@dataclass(frozen=True, eq=False)
class Cell:
    """One run of a sweep. It can be pickled, and holds no audio that it was not given."""

    settings: dict[str, Any]  # the swept values, by name
    subject: Subject = field(repr=False)
    _base: Method = field(repr=False)  # with the swept preset or recipe, if any
    _fixed: dict[str, Any] = field(repr=False)  # the settings for all cells
    key: str = ""  # the same wherever the audio, the recipe and the values are the same
    is_baseline: bool = False  # whether the swept values leave the given recipe as it is
    measures: tuple[str, ...] | None = None  # the only ones that it needs
    max_seconds: float | None = None  # after which it fails

    @property
    def scene_name(self) -> str:
        return self.subject.name

    @property
    def n_sources(self) -> int | None:
        """None if they are to be counted."""
        return self.subject.sources

    @cached_property
    def method(self) -> Method:
        """The preset or recipe with the cell's settings. Raises `InputError`."""
        settings = self._fixed | self.settings
        return Method.of(self._base, **{n: v for n, v in settings.items() if n not in OTHERS})

    @property
    def recipe(self) -> Recipe:
        """What the method makes of the scene's talkers and channels. Raises `InputError`."""
        channels = room.microphones if (room := self.room) else self.subject.channels
        return self.method.recipe(self.n_sources or 1, channels)

    @property
    def room(self) -> Room | None:
        settings = (self._fixed | self.settings).items()
        changes = {ROOM_SETTINGS[name]: value for name, value in settings if name in ROOM_SETTINGS}
        return self.subject.room and self.subject.room.change(**changes)

    @property
    def seed(self) -> int:
        return check_seed((self._fixed | self.settings)["seed"])

    def scene(self) -> Scene:
        """This simulates a room, or reads a folder."""
        source, room = self.subject.source, self.room
        if room and (room != self.subject.room or isinstance(source, Room)):
            return simulate(room, self.subject.clips, self.scene_name)
        assert not isinstance(source, Room)
        return load_scene(source) if isinstance(source, Path) else source

    def prepare(self) -> tuple[Scene, Recipe | Method, int]:
        """The scene, recipe and seed to run.

        Where the talkers are to be counted, the recipe is a `Method`, which adapts to the count.
        """
        scene = self.scene()
        if self.n_sources is None:
            return scene, self.method, self.seed
        channels = len(check_recording(scene.mixture, scene.rate).used)
        return scene, self.method.recipe(self.n_sources, channels), self.seed

    def trying(self, name: str, recipe: Choice, **options: Any) -> "Cell":
        """The same scene and seed with another recipe, whole."""
        fixed = {key: value for key, value in self._fixed.items() if key in OTHERS}
        cell = Cell({"recipe": name}, self.subject, Method.of(recipe), fixed, **options)
        return replace(cell, key=_key(cell, cell.describe()))

    def describe(self) -> str:
        """All that decides the result besides the scene's audio. Raises `InputError`."""
        recipe = self.recipe
        code = "".join(code_digest(type(stage)) for stage in recipe.stages)
        fixed = [f" {name}={self._fixed[name]}" for name in ROOM_SETTINGS if name in self._fixed]
        return f"{recipe.model_dump_json()} {self.seed} {self.n_sources}{code}{''.join(fixed)}"


def plan_cells(
    scenes: Scenes,
    grid: Grid,
    recipe: Choice = "default",
    *,
    lags: Sequence[int] | None = None,
    seed: int = 0,
    n_sources: Count = None,
    clips: Clips | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Sifted[Cell]:
    """The cells, scene by scene, with the last setting changing fastest. Arguments as for `sweep`.

    A value that no cell can use raises `InputError`. Where only a combination is impossible, such
    as a short window with a long shift, that cell fails when it is run.
    """
    if not isinstance(grid, Mapping):
        raise InputError('Give the settings with their values, as in {"mu": [1, 4]}.', "grid")
    base = Method.of(recipe)
    choices = _recipes(grid["recipe"]) if "recipe" in grid else {}
    bases = {name: base.choose(choice) for name, choice in choices.items()}
    axes = {n: list(bases) if n == "recipe" else _values(n, values) for n, values in grid.items()}
    subjects = gather(scenes, n_sources, clips)
    if len(subjects) * math.prod(map(len, axes.values())) > limits.MAX_SWEEP_CELLS:
        raise InputError(
            f"The sweep has more than {limits.MAX_SWEEP_CELLS} cells. Use fewer values or scenes.",
            "grid",
        )
    fixed = {"seed": seed, **({} if lags is None else {"lags": lags}), **(settings or {})}
    for name, subject in product((axes | fixed).keys() & ROOM_SETTINGS.keys(), subjects):
        if not subject.room:
            raise InputError(
                f"'{subject.name}' is not a simulated room, so its {name} cannot change. Sweep "
                "another setting, or use rooms.",
                "grid",
            )
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    chosen = [(point, bases.get(point.get("recipe", ""), base)) for point in points]
    cells = [Cell(point, each, start, fixed) for each in subjects for point, start in chosen]
    return Sifted(_checked(cells, base), subjects.skipped)


def _recipes(given: Any) -> dict[str, Choice]:
    """By the names that rows give them: those of a mapping, or their own, or else numbers."""
    if isinstance(given, Mapping) and given:
        return {str(name): choice for name, choice in given.items()}
    listed = _listed("recipe", given)
    names = [
        os.fspath(choice) if isinstance(choice, str | os.PathLike) else f"recipe {number}"
        for number, choice in enumerate(listed, start=1)
    ]
    return dict(zip(_values("recipe", names), listed, strict=True))


def _listed(name: str, given: Any) -> list[Any]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Recipe)
    if not (values := list(islice(given, limits.MAX_SWEEP_CELLS + 1)) if is_list else []):
        raise InputError(f"{name} has no values to sweep. Give a list of them.", "grid")
    return values


def _values(name: str, given: Iterable[Any]) -> list[Any]:
    values = list(map(_value, _listed(name, given)))
    if len(set(values)) < len(values):
        raise InputError(f"{name} has the same value twice. Remove one of them.", "grid")
    return values


def _value(given: Any) -> Any:
    value = os.fspath(given) if isinstance(given, os.PathLike) else plain(given)
    parts = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(part, str | int | float | None) for part in parts):
        raise InputError(
            f"{value!r:.40} cannot be swept. Give numbers, names or lists of numbers.", "grid"
        )
    return value


def _key(cell: Cell, description: str) -> str:
    parts = [cell.scene_name, cell.subject.digest, list(map(repr, cell.settings.items()))]
    return f"c{digest([*parts, description])[:16]}"  # a letter first, so that it stays text


def _checked(cells: list[Cell], base: Method) -> list[Cell]:
    """Give each cell its key, and refuse a value with which every cell would fail."""
    faults: dict[object, InputError] = {}
    usable: set[object] = set()
    unchanged: dict[Subject, str] = {}
    keyed = []
    for cell in cells:
        values = list(cell.settings.items()) or [("", None)]
        if cell.subject not in unchanged:
            unchanged[cell.subject] = ""
            with suppress(InputError):  # a setting for all cells may need a swept recipe
                unchanged[cell.subject] = replace(cell, settings={}, _base=base).describe()
        try:
            description = cell.describe()
            usable.update(values)
        except InputError as error:
            description = str(error)
            faults |= {value: error for value in values if value not in faults}
        same = description == unchanged[cell.subject]
        keyed.append(replace(cell, key=_key(cell, description), is_baseline=same))
    for value, fault in faults.items():
        if value not in usable:
            raise fault
    return keyed
