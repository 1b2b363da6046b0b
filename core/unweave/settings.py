"""What each setting does to a preset or recipe: the one meaning for the sidebar, links, lessons,
sweeps and the command line. A setting's title and bounds are those of the field that it names.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np

from . import limits
from .errors import InputError
from .methods.presets import PRESETS, preset
from .pipeline.fields import Settings
from .pipeline.kinds import kinds
from .pipeline.recipe import COMMON, Recipe
from .pipeline.stage import Stage
from .scenes.room import ROOM_SETTINGS
from .stages import Fca

_NUMBERED = re.compile(r"stage([1-9][0-9]{0,2})\.(\w+)")
# These never mean a stage's field, which is then reached by its number alone.
_RESERVED = (
    "preset",
    "recipe",
    "stages",
    "seed",
    "scene",
    "room",
    "n_sources",
    *ROOM_SETTINGS,
    *COMMON,
)
_LARGEST_FILE = 1_000_000  # bytes


@dataclass(frozen=True)
class Method:
    """A preset or a recipe with settings changed. An edited preset still adapts to the recording.

    >>> method = Method.of("fast", mu=5).change(lags=(1, 3))
    >>> separate(mixture, rate, 3, method)
    """

    preset: str = "default"
    stages: tuple[Stage, ...] | None = None  # in place of the preset's
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, choice: "Choice", /, **settings: Any) -> "Method":
        """From a preset's name, a JSON file, a recipe or a method. Each setting must reach it."""
        method = cls().choose(choice).change(**settings)
        method.require(settings)
        return method

    def choose(self, choice: "Choice") -> "Method":
        """Another preset or recipe. Only a preset keeps the lags that were set, if it has any."""
        if isinstance(choice, Method):
            return choice
        if isinstance(choice, str) and (choice in PRESETS or not _names_file(choice)):
            return self.change(preset=choice)
        recipe = choice if isinstance(choice, Recipe) else _read(choice)
        return replace(self, stages=recipe.stages, settings={n: dict(recipe)[n] for n in COMMON})

    def change(self, /, **settings: Any) -> "Method":
        """A checked copy. Besides those of `titles`, it takes `preset` and `stages`, as links do.

        A setting for a kind of stage that the schedule lacks is checked and kept, to no effect.
        """
        method = self._with_preset(settings.pop("preset")) if "preset" in settings else self
        if "stages" in settings:
            stages = settings.pop("stages")
            method = replace(
                method, stages=None if stages is None else Recipe(stages=stages).stages
            )
        stages = method._base(3, 2, method._merged(settings, ("lags",))).stages
        method = replace(method, settings=method._merged(settings, tuple(settings), stages))
        method.recipe()
        return method

    def with_stages(self, stages: Sequence[Stage]) -> "Method":
        """With a schedule edited by hand, which takes over from the settings that act on stages."""
        return replace(self, settings=_only(self.settings, COMMON)).change(stages=stages)

    def recipe(self, n_sources: int = 3, n_channels: int = 2) -> Recipe:
        """What runs on such a recording."""
        base = self._base(n_sources, n_channels, self.settings)
        for name in self.settings:
            if _NUMBERED.fullmatch(name):
                _owner(name, base.stages)
        stages = (
            edit(stage, {name.rpartition(".")[2]: self.settings[name] for name in names})
            for stage, names in zip(base.stages, _reach(base, self.settings), strict=True)
        )
        return base.replace(stages=tuple(stages), **_only(self.settings, COMMON))

    def require(self, names: Mapping[str, Any]) -> None:
        """Refuse a setting that would change nothing."""
        known = titles(self.recipe())
        takes_lags = "lags" in self.settings and (self.stages is None or _lagged(self.stages))
        for name in names:
            if name not in known and not (name == "lags" and takes_lags):
                raise _unknown(name, known)

    def changes(self) -> dict[str, Any]:
        """What `change` needs to make this from the default, as JSON values."""
        values: dict[str, Any] = {} if self.preset == "default" else {"preset": self.preset}
        if self.stages is not None:
            values["stages"] = [
                s.model_dump(mode="json", exclude_defaults=True) for s in self.stages
            ]
        return values | json.loads(json.dumps(dict(self.settings)))

    @property
    def is_preset(self) -> bool:
        """Whether the preset's name and the lags say all there is to say about the recipe."""
        return self.stages is None and self.settings.keys() <= {"lags"}

    @property
    def name(self) -> str:
        return self.preset if self.stages is None else "custom"

    def _with_preset(self, name: object) -> "Method":
        if not isinstance(name, str) or name not in PRESETS:
            raise InputError(
                f"There is no preset {name!r:.40}. Use one of: {', '.join(PRESETS)}.", "recipe"
            )
        return Method(name, None, _only(self.settings, ("lags",) * PRESETS[name].takes_lags))

    def _base(self, sources: int, channels: int, settings: Mapping[str, Any]) -> Recipe:
        """The recipe before any setting but the lags, on which a preset's schedule depends."""
        lags = settings.get("lags")
        if self.stages is None:
            return preset(self.preset, lags=lags, n_sources=sources, n_channels=channels)
        stages = self.stages if lags is None else _with_lags(self.stages, Fca(lags=lags).lags)
        return preset(self.preset, n_sources=sources, n_channels=channels).replace(stages=stages)

    def _merged(
        self, new: Mapping[str, Any], names: Sequence[str], stages: Sequence[Stage] = ()
    ) -> dict[str, Any]:
        """The settings, with these new ones in place of any that they overrule."""
        kept, added = dict(self.settings), {}
        for name, value in _only(new, names).items():
            owner, own = _owner(name, stages)
            for overruled in (own, getattr(owner, "rivals", {}).get(own, own)):
                pattern = name.removesuffix(own) or r"(stage\d+\.)?"
                kept = {n: v for n, v in kept.items() if not re.fullmatch(pattern + overruled, n)}
            annotation, value = owner.model_fields[own].annotation, plain(value)
            if get_origin(annotation) is tuple and not isinstance(value, tuple):
                added[name] = () if value is None else (value,)
            elif value is not None or type(None) in get_args(annotation):
                added[name] = value  # otherwise it is back at what the schedule says
            if name in added and owner is not Recipe and owner not in map(type, stages):
                owner(**{own: added[name]})
        return kept | added


Choice = Method | Recipe | str | os.PathLike[str]


def titles(recipe: Recipe) -> dict[str, str]:
    """The title of each setting that changes something in a recipe, by its name.

    A stage's field, such as `mu`, changes in all stages that heed it, and `stage2.mu` in one.
    """
    names = dict.fromkeys(name for stage in recipe.stages for name in stage.titles())
    shared: dict[str, str] = {}
    numbered: dict[str, str] = {}
    for index, (stage, reaching) in enumerate(
        zip(recipe.stages, _reach(recipe, names), strict=True)
    ):
        for name, title in stage.titles().items():
            if name in reaching or (name == "lags" and stage.heeds(name, True)):
                shared.setdefault(name, title)
            numbered[f"stage{index + 1}.{name}"] = f"Stage {index + 1}, {stage.label}: {title}"
    return shared | _only(recipe.titles(), COMMON) | numbered


def value_of(recipe: Recipe, name: str) -> Any:
    """A stage's setting, as the first stage that it reaches has it. None if it reaches none."""
    reached = zip(recipe.stages, _reach(recipe, {name: None}), strict=True)
    return next((getattr(s, name.rpartition(".")[2]) for s, names in reached if names), None)


def takes_list(recipe: Recipe, name: str) -> bool:
    """Whether one value of a setting is several numbers, as a set of lags is."""
    return name == "lags" or isinstance(value_of(recipe, name), tuple | list)


def is_setting(name: str) -> bool:
    """Whether `Method.change` knows the name."""
    if name in ("preset", "stages", *COMMON) or _NUMBERED.fullmatch(name):
        return True
    return name not in _RESERVED and any(name in kind.model_fields for kind in kinds().values())


def edit(stage: Stage, fields: Mapping[str, Any]) -> Stage:
    """A stage with these fields set, and their rivals back at their defaults."""
    rivals = (stage.rivals[name] for name in fields if name in stage.rivals)
    reset = {name: type(stage).model_fields[name].default for name in rivals}
    return stage.replace(**{**reset, **fields}) if fields else stage


def parse_value(text: str) -> Any:
    """A value as people type it: `0.5`, `mu`, `true`, `none`, or `2,4` for lags and widths."""
    text = text.strip()
    if "," in text or text.startswith(("{", "[", "(")):
        return tuple(map(_parse_one, text.strip("{}[]()").replace(",", " ").split()))
    return _parse_one(text)


def plain(value: Any) -> Any:
    """With Python's own numbers and tuples, which compare and print predictably."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | range | set):
        return tuple(map(plain, islice(value, limits.MAX_SWEEP_CELLS)))
    return value


def _parse_one(text: str) -> Any:
    try:
        return json.loads(text.lower().replace("none", "null"))
    except (ValueError, RecursionError):
        return float(text) if re.fullmatch(r"-?\.\d+", text) else text


def _only(settings: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: settings[name] for name in names if name in settings}


def _reach(recipe: Recipe, names: Mapping[str, Any]) -> list[list[str]]:
    """The settings that reach each stage, with those for it alone last. `_base` does the lags."""
    shared = [name for name in names if name not in (*_RESERVED, "lags")]
    reach, aligned = [], False
    for number, stage in enumerate(recipe.stages, start=1):
        own = [name for name in names if name.startswith(f"stage{number}.")]
        taken = {stage.rivals.get(name.partition(".")[2]) for name in own}
        reach.append([n for n in shared if n not in taken and stage.heeds(n, aligned)] + own)
        aligned |= stage.role == "align"
    return reach


def _lagged(stages: Sequence[Stage]) -> dict[int, int]:
    """How many lags the stages that have any have, by their index."""
    return {n: len(s.lags_after(())) for n, s in enumerate(stages) if s.heeds("lags", True)}


def _with_lags(stages: tuple[Stage, ...], lags: tuple[int, ...]) -> tuple[Stage, ...]:
    """Stages that had the most lags get all the new ones, so a growing schedule still grows."""
    counts = _lagged(stages)
    new = {
        n: lags if count == max(counts.values()) else lags[:count] for n, count in counts.items()
    }
    return tuple(s.replace(lags=new[n]) if n in new else s for n, s in enumerate(stages))


def _owner(name: str, stages: Sequence[Stage]) -> tuple[type[Settings], str]:
    """The class with the field that a setting names, and the field."""
    owners: list[type[Settings]] = []
    own = name
    if numbered := _NUMBERED.fullmatch(name):
        owners, own = list(map(type, stages[int(numbered[1]) - 1 :][:1])), numbered[2]
    elif name in (*COMMON, "lags"):
        owners = [Recipe, Fca]
    elif name not in _RESERVED:
        owners = list(map(type, stages))
        if not any(name in owner.model_fields for owner in owners):
            owners += kinds().values()
    for owner in owners:
        if own in owner.model_fields:
            return owner, own
    raise _unknown(name, titles(Recipe(stages=tuple(stages))))


def _unknown(name: str, known: Mapping[str, str]) -> InputError:
    if name == "lags":
        return InputError("The recipe has no lags. Leave them out, or use one that has.", name)
    example = next((other for other in known if other.endswith(".iterations")), "stage1.mu")
    shared = ", ".join(other for other in known if "." not in other)
    return InputError(
        f"The recipe has no setting {name!r:.40}. Use one of: {shared}; or one stage's setting, "
        f"such as {example}.",
        name,
    )


def _names_file(text: str) -> bool:
    return text.lower().endswith(".json") or os.path.exists(text)  # noqa: PTH110 (never raises)


def _read(path: object) -> Recipe:
    if not isinstance(path, str | os.PathLike):
        raise InputError("Give the recipe as a preset's name, a file or a Recipe.", "recipe")
    try:
        with Path(path).open("rb") as file:
            return Recipe.from_json(file.read(_LARGEST_FILE))
    except OSError as error:
        raise InputError(
            f"The recipe {path} cannot be read: {error.strerror}. Check the path.", "recipe"
        ) from None
