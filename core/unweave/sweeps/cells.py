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
from ..io.recording import check_recording
from ..pipeline.checks import check_seed, check_sources
from ..pipeline.kinds import code_digest
from ..pipeline.recipe import Recipe
from ..scenes import Clips, Room, Scene, load_scene, simulate
from ..scenes.room import ROOM_SETTINGS
from ..settings import Choice, Method, plain, titles

SceneSource = Scene | Room | str | os.PathLike[str]
Grid = Mapping[str, Iterable[Any]]

_RUN_SETTINGS = {"recipe": "Preset", "seed": "Seed"}


def sweepable(recipe: Recipe, simulated: bool = False) -> dict[str, str]:
    """The title of each setting that can be swept, by its name. Those of one stage come last."""
    room = {name: Room.titles()[field] for name, field in ROOM_SETTINGS.items() if simulated}
    every = _RUN_SETTINGS | titles(recipe) | room
    return dict(sorted(every.items(), key=lambda item: item[0].startswith("stage")))


@dataclass(frozen=True, eq=False)
class _Subject:
    """A scene, with what planning needs to know. Rooms and folders become audio only in a cell."""

    name: str
    source: Scene | Room | Path
    room: Room | None
    sources: int | None
    channels: int
    digest: str
    clips: Clips | None


@dataclass(frozen=True, eq=False)
class Cell:
    """One run of a sweep. It can be pickled, and holds no audio that it was not given."""

    settings: dict[str, Any]  # the swept values, by name
    _subject: _Subject = field(repr=False)
    _base: Method = field(repr=False)  # with the swept preset or recipe file, if any
    _fixed: dict[str, Any] = field(repr=False)  # the settings for all cells
    key: str = ""  # the same wherever the audio, the recipe and the values are the same

    @property
    def scene_name(self) -> str:
        return self._subject.name

    @property
    def n_sources(self) -> int | None:
        """None if they are to be counted."""
        return self._subject.sources

    @property
    def method(self) -> Method:
        """The preset or recipe with the cell's settings. Raises `InputError`."""
        others, settings = _RUN_SETTINGS | ROOM_SETTINGS, self._fixed | self.settings
        return Method.of(self._base, **{n: v for n, v in settings.items() if n not in others})

    def prepare(self) -> tuple[Scene, Recipe | Method, int]:
        """The scene, recipe and seed to run. This simulates a room, or reads a folder.

        Where the talkers are to be counted, the recipe is a `Method`, which adapts to the count.
        """
        source, room = self._subject.source, self.room
        if room and (room != self._subject.room or isinstance(source, Room)):
            scene = simulate(room, self._subject.clips, self.scene_name)
        else:
            scene = load_scene(source) if isinstance(source, Path) else source  # type: ignore[assignment]
        if self.n_sources is None:
            return scene, self.method, self.seed
        channels = len(check_recording(scene.mixture, scene.rate).used)
        return scene, self.method.recipe(self.n_sources, channels), self.seed

    @property
    def room(self) -> Room | None:
        settings = (self._fixed | self.settings).items()
        changes = {ROOM_SETTINGS[name]: value for name, value in settings if name in ROOM_SETTINGS}
        return self._subject.room and self._subject.room.change(**changes)

    @property
    def seed(self) -> int:
        return check_seed((self._fixed | self.settings)["seed"])

    def _describe(self) -> str:
        """All that decides the result besides the scene's audio. Raises `InputError`."""
        room = self.room
        channels = room.microphones if room else self._subject.channels
        recipe = self.method.recipe(self.n_sources or 1, channels)
        code = "".join(code_digest(type(stage)) for stage in recipe.stages)
        fixed = [f" {name}={self._fixed[name]}" for name in ROOM_SETTINGS if name in self._fixed]
        return f"{recipe.model_dump_json()} {self.seed} {self.n_sources}{code}{''.join(fixed)}"


def plan_cells(
    scenes: SceneSource | Iterable[SceneSource],
    grid: Grid,
    recipe: Choice = "default",
    *,
    lags: Sequence[int] | None = None,
    seed: int = 0,
    n_sources: int | None = None,
    clips: Clips | None = None,
    settings: Mapping[str, Any] | None = None,
) -> list[Cell]:
    """The cells, scene by scene, with the last setting changing fastest. Arguments as for `sweep`.

    A value that no cell can use raises `InputError`. Where only a combination is impossible, such
    as a short window with a long shift, that cell fails when it is run.
    """
    given = [scenes] if isinstance(scenes, Scene | Room | str | os.PathLike) else _take(scenes)
    axes = _axes(grid, len(given))
    base = Method.of(recipe)
    bases = {choice: base.choose(choice) for choice in axes.get("recipe", ())}
    fixed = {"seed": seed, **({} if lags is None else {"lags": lags}), **(settings or {})}
    subjects = _named([_subject(scene, n_sources, clips) for scene in given])
    for name, subject in product((axes | fixed).keys() & ROOM_SETTINGS.keys(), subjects):
        if not subject.room:
            raise InputError(
                f"'{subject.name}' is not a simulated room, so its {name} cannot change. Sweep "
                "another setting, or use rooms.",
                "grid",
            )
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    chosen = [(point, bases.get(point.get("recipe"), base)) for point in points]
    return _checked(
        [Cell(point, each, start, fixed) for each in subjects for point, start in chosen]
    )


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
    values = [_value(value) for value in _take(given)] if listed else []
    if not values:
        raise InputError(f"{name} has no values to sweep. Give a list of them.", "grid")
    if len(set(map(repr, values))) < len(values):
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
    sources = check_sources((known or None) if n_sources is None else n_sources)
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
