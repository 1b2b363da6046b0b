"""The cells of a sweep: each is one scene with one value of each setting."""

import hashlib
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice, product
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..errors import InputError
from ..plan import check_whole_number
from ..presets import PRESETS, resolve
from ..recipes import Recipe
from ..recording import check_recording
from ..scenes import Clips, Room, Scene, load_scene, simulate
from .settings import ROOM_SETTINGS, RUN_SETTINGS, as_tuple, change_recipe, change_room

SceneSource = Scene | Room | str | os.PathLike[str]
Grid = Mapping[str, Iterable[Any]]


@dataclass(frozen=True, eq=False)
class _Subject:
    """A scene, with what planning needs to know. Rooms and folders become audio only in a cell."""

    name: str
    source: Scene | Room | Path
    room: Room | None
    sources: int
    channels: int
    digest: str
    clips: Clips | None


@dataclass(frozen=True, eq=False)
class Cell:
    """One run of a sweep. It can be pickled, and holds no audio that it was not given."""

    settings: dict[str, Any]  # the swept values, by name
    _subject: _Subject = field(repr=False)
    _fixed: dict[str, Any] = field(repr=False)  # recipe, lags and seed, unless they are swept
    key: str = ""  # the same wherever the audio, the recipe and the values are the same

    @property
    def scene_name(self) -> str:
        return self._subject.name

    @property
    def n_sources(self) -> int:
        return self._subject.sources

    def prepare(self) -> tuple[Scene, Recipe, int]:
        """The scene, recipe and seed to run. This simulates a room, or reads a folder."""
        source, room = self._subject.source, self._room()
        if room and (room != self._subject.room or isinstance(source, Room)):
            scene = simulate(room, self._subject.clips, self.scene_name)
        else:
            scene = load_scene(source) if isinstance(source, Path) else source  # type: ignore[assignment]
        channels = len(check_recording(scene.mixture, scene.rate).used)
        return scene, self._recipe(channels), self._seed()

    def _room(self) -> Room | None:
        changes = {name: value for name, value in self.settings.items() if name in ROOM_SETTINGS}
        return self._subject.room and change_room(self._subject.room, changes)

    def _seed(self) -> int:
        seed = (self._fixed | self.settings)["seed"]
        return check_whole_number(seed, 0, 2**32 - 1, "The seed", "seed")

    def _recipe(self, channels: int) -> Recipe:
        others = RUN_SETTINGS | ROOM_SETTINGS
        changes = {name: value for name, value in self.settings.items() if name not in others}
        recipe, lags = (self._fixed | self.settings)["recipe"], self._fixed["lags"]
        if "lags" in changes and isinstance(recipe, str) and recipe in PRESETS:
            lags = as_tuple(changes.pop("lags"))
        return change_recipe(resolve(recipe, lags, self.n_sources, channels), changes)

    def _describe(self) -> str:
        """All that decides the result besides the scene's audio. Raises `InputError`."""
        room = self._room()
        recipe = self._recipe(room.microphones if room else self._subject.channels)
        return f"{recipe.model_dump_json()} {self._seed()} {self.n_sources}"


def plan_cells(
    scenes: SceneSource | Iterable[SceneSource],
    grid: Grid,
    recipe: Recipe | str | os.PathLike[str] = "default",
    *,
    lags: Sequence[int] | None = None,
    seed: int = 0,
    n_sources: int | None = None,
    clips: Clips | None = None,
) -> list[Cell]:
    """The cells, scene by scene, with the last setting changing fastest. Arguments as for `sweep`.

    A value that no cell can use raises `InputError`. Where only a combination is impossible, such
    as a short window with a long shift, that cell fails when it is run.
    """
    given = [scenes] if isinstance(scenes, Scene | Room | str | os.PathLike) else _take(scenes)
    axes = _axes(grid, len(given))
    if not isinstance(recipe, str) or recipe not in PRESETS:
        recipe = resolve(recipe, lags, 1, 2)  # a file is read once, here
    fixed = {"recipe": recipe, "lags": lags, "seed": seed}
    subjects = _named([_subject(scene, n_sources, clips) for scene in given])
    for name, subject in product(axes.keys() & ROOM_SETTINGS.keys(), subjects):
        if not subject.room:
            raise InputError(
                f"'{subject.name}' is not a simulated room, so its {name} cannot change. Sweep "
                "another setting, or use rooms.",
                "grid",
            )
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return _checked([Cell(point, subject, fixed) for subject in subjects for point in points])


def _take(items: Iterable[Any]) -> list[Any]:
    return list(islice(items, limits.MAX_SWEEP_CELLS + 1))


def _axes(grid: Grid, scenes: int) -> dict[str, list[Any]]:
    if not scenes:
        raise InputError("The sweep has no scenes. Give at least one.", "scenes")
    if not isinstance(grid, Mapping) or not 1 <= len(grid) <= 2:
        raise InputError("Choose one or two settings to sweep, each with its values.", "grid")
    axes = {name: _values(name, values) for name, values in grid.items()}
    if scenes * math.prod(map(len, axes.values())) > limits.MAX_SWEEP_CELLS:
        raise InputError(
            f"The sweep has more than {limits.MAX_SWEEP_CELLS} cells. Use fewer values or scenes.",
            "grid",
        )
    return axes


def _values(name: str, given: Iterable[Any]) -> list[Any]:
    listed = isinstance(given, Iterable) and not isinstance(given, str)
    values = [_plain(value) for value in _take(given)] if listed else []
    if not values:
        raise InputError(f"{name} has no values to sweep. Give a list of them.", "grid")
    if len(set(map(repr, values))) < len(values):
        raise InputError(f"{name} has the same value twice. Remove one of them.", "grid")
    return values


def _plain(value: Any) -> Any:
    """Python's own numbers, strings and tuples, which compare and print predictably."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return tuple(map(_plain, _take(value)))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not isinstance(value, str | int | float | None):
        raise InputError(
            f"{value!r:.40} cannot be swept. Give numbers, names or lists of numbers.", "grid"
        )
    return value


def _subject(given: SceneSource, n_sources: int | None, clips: Clips | None) -> _Subject:
    source = Path(given).resolve() if isinstance(given, str | os.PathLike) else given
    scene = load_scene(source) if isinstance(source, Path) else source
    room: Room | None
    if isinstance(scene, Room):
        name, room, known, channels = "Room", scene, len(scene.talkers), scene.microphones
        parts: list[object] = []
    elif isinstance(scene, Scene):
        name, room, channels = scene.name, scene.room, np.shape(scene.mixture)[-1]
        known = 0 if scene.references is None else len(scene.references)
        parts = [scene.rate, scene.mixture, *(scene.references if known else ())]  # type: ignore[misc]
    else:
        raise InputError("Give each scene as a Scene, a Room or a folder.", "scenes")
    if n_sources is None and not known:
        raise InputError(
            f"'{name}' has no references to count. Give the number of sources.", "n_sources"
        )
    asked = known if n_sources is None else n_sources
    sources = check_whole_number(asked, 1, limits.MAX_SOURCES, "The source count", "n_sources")
    if room:
        own = [clips[talker.voice] for talker in room.talkers if clips and talker.voice in clips]
        parts += [room.model_dump_json(), *(part for clip in own for part in clip)]
    return _Subject(name, source, room, sources, channels, _digest(parts), clips if room else None)


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
            part = (part.shape, part.dtype.str)
        digest.update(ascii(part).encode())
    return digest.hexdigest()


def _named(subjects: list[_Subject]) -> list[_Subject]:
    """Scenes that share a name get a number from the second one on."""
    named: dict[str, _Subject] = {}
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for subject in subjects:
        name = subject.name
        while name in named:
            name = f"{subject.name} ({next(numbers[subject.name])})"
        named[name] = replace(subject, name=name)
    return list(named.values())


def _checked(cells: list[Cell]) -> list[Cell]:
    """Give each cell its key, and refuse a value with which every cell would fail."""
    faults: dict[str, InputError] = {}
    usable: set[str] = set()
    keyed = []
    for cell in cells:
        values = list(map(repr, cell.settings.items()))
        try:
            description = cell._describe()
            usable.update(values)
        except InputError as error:
            description = str(error)
            faults |= {value: error for value in values if value not in faults}
        key = _digest([cell.scene_name, cell._subject.digest, values, description])
        keyed.append(replace(cell, key=f"c{key[:16]}"))  # a letter first, so that it stays text
    for value, fault in faults.items():
        if value not in usable:
            raise fault
    return keyed
