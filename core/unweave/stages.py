"""The stages that recipes are made of, as frozen data.

Each field has a `title` with its symbol from the paper, a one-sentence `description` and bounds,
so that a form can be built for any stage. `runs.EXECUTORS` says which code carries a stage out.
"""

from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from . import limits
from .errors import InputError

Lag = Annotated[int, Field(ge=0, le=limits.MAX_LAG)]
Width = Annotated[float, Field(ge=1, le=limits.MAX_RATE)]
Update = Literal["em", "mu", "tied-mu", "mffcao"]
Measure = Annotated[
    Literal["power-ratio", "envelope"],
    Field(
        title="Similarity",
        description="What is correlated between bins: Sawada's power ratios or Murata's envelopes.",
    ),
]
Iterations = Annotated[
    int,
    Field(
        ge=1, le=limits.MAX_ITERATIONS, title="Iterations", description="How many steps to take."
    ),
]


class Settings(BaseModel):
    """Frozen, hashable settings that refuse bad values with an `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **fields: Any) -> None:
        for name, field in type(self).model_fields.items():
            refuse_truth_as_number(name, fields.get(name), field.annotation)
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise _explain(error, type(self)) from None

    def replace(self, /, **changes: Any) -> Any:
        """A checked copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})


def refuse_truth_as_number(name: str, value: Any, annotation: Any) -> None:
    """Pydantic would take `"share": true` for 1, which means no sharing."""
    values = value if isinstance(value, list | tuple) else [value]
    takes_truth = not {bool, Any}.isdisjoint((annotation, *get_args(annotation)))
    if not takes_truth and any(isinstance(each, bool) for each in values):
        raise InputError(
            f"{name} is not a switch, so it cannot be {value!r:.60}. Give a value.", name
        )


def _explain(error: ValidationError, owner: type[BaseModel]) -> InputError:
    first = error.errors()[0]
    field, *inside = first["loc"] or (None,)
    where = f"Stage {int(inside[0]) + 1}: " if field == "stages" and inside else ""
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(where + str(cause), cause.setting)
    if first["type"] == "extra_forbidden":
        known = ", ".join(owner.model_fields)
        return InputError(f"There is no setting {field!r}. Use one of: {known}.", str(field))
    if first["type"].startswith("union_tag"):
        kinds = ", ".join(stage.model_fields["kind"].default for stage in STAGES)
        tag = first["ctx"].get("tag")
        found = "it has no kind" if tag is None else f"there is no kind {tag!r:.40}"
        return InputError(f'{where}{found}. Set "kind" to one of: {kinds}.', str(field))
    if first["type"] == "missing":
        return InputError(f"The setting {field!r} is missing. Add it.", str(field))
    given = f"{first['input']!r:.60}"
    if first["type"] == "tuple_type":
        return InputError(f"{where}{field} cannot be {given}. Give a list: [...].", str(field))
    if field is None:
        return InputError(f"There is no setting {given}. Remove it.")
    return InputError(f"{where}{field} cannot be {given}. {first['msg']}.", str(field))


class BaseStage(Settings):
    title: ClassVar[str]  # the stage's name in menus
    role: ClassVar[Literal["start", "align", "any"]]  # first only, never first, or anywhere

    @property
    def label(self) -> str:
        """A short name for plots and progress bars."""
        return self.title

    @property
    def steps(self) -> int:
        """How many steps the stage reports, iteration zero included."""
        raise NotImplementedError


class Fca(BaseStage):
    """Full-rank spatial covariance analysis: plain without lags, multi-frame with them."""

    title = "FCA"
    role = "any"
    kind: Literal["fca"] = "fca"
    lags: tuple[Lag, ...] = Field(
        default=(),
        max_length=limits.MAX_DIMENSION,
        title="Lags L",
        description="The later frames, besides 0, in which the model follows a sound's echoes.",
    )
    update: Update = Field(
        default="em",
        title="Update rule",
        description="mfFCAa by EM or multiplicative updates (MU), MU on tied blocks, or mfFCAo.",
    )
    iterations: Iterations = 40
    share: int = Field(
        default=1,
        ge=1,
        le=256,
        title="Bins sharing a power s",
        description="Adjacent bins that rise and fall together; above 1 only after alignment.",
    )

    smooth_hz: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        title="Smoothing of s (Hz)",
        description="In place of sharing, each power also heeds the bins within this distance.",
    )

    @model_validator(mode="after")
    def _one_pooling(self) -> Self:
        if self.share > 1 and self.smooth_hz:
            raise InputError(
                "Powers are either shared or smoothed. Set share to 1 or smooth_hz to 0.", "share"
            )
        return self

    @field_validator("lags")
    @classmethod
    def _as_set(cls, lags: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(lags) - {0}))

    @property
    def label(self) -> str:
        rule = {"em": "EM", "mu": "MU", "tied-mu": "Tied MU", "mffcao": "mfFCAo"}[self.update]
        return f"{rule} {{{','.join(map(str, (0, *self.lags)))}}}" if self.lags else "FCA"

    @property
    def steps(self) -> int:
        return self.iterations + 1


class Fdica(BaseStage):
    """Sparse unitary-constrained ICA in every bin. It needs a microphone per source."""

    title = "FDICA"
    role = "start"
    kind: Literal["fdica"] = "fdica"
    iterations: Iterations = 60

    @property
    def steps(self) -> int:
        return self.iterations + 1


class Baseline(BaseStage):
    """AuxIVA or ILRMA from pyroomacoustics. They need a microphone per source."""

    title = "Baseline"
    role = "start"
    kind: Literal["baseline"] = "baseline"
    method: Literal["auxiva", "ilrma"] = Field(
        default="auxiva", title="Method", description="Which of pyroomacoustics' methods to run."
    )
    iterations: Iterations = 100

    @property
    def label(self) -> str:
        return {"auxiva": "AuxIVA", "ilrma": "ILRMA"}[self.method]

    @property
    def steps(self) -> int:
        return -(-self.iterations // 10) + 1  # their callback comes every tenth iteration


class Sawada(BaseStage):
    """Sawada's permutation alignment: around centroids, then against neighbouring bins."""

    title = "Sawada"
    role = "align"
    kind: Literal["sawada"] = "sawada"
    measure: Measure = "power-ratio"
    neighbours: bool = Field(
        default=True,
        title="Refine by neighbours",
        description="After the centroids, match each bin to the bins around it.",
    )

    @property
    def steps(self) -> int:
        return 2 + self.neighbours


class Manifold(BaseStage):
    """Emura's permutation alignment: gradient ascent of J over doubly stochastic matrices D."""

    title = "Manifold"
    role = "align"
    kind: Literal["manifold"] = "manifold"
    mu: float = Field(
        default=1.0,
        ge=1e-3,
        le=1e3,
        title="Step size μ",
        description="How far each step moves D(f) along the gradient of J.",
    )
    start: Literal["sawada", "found", "random"] = Field(
        default="sawada",
        title="Start",
        description="Begin from Sawada's centroids, from the order as found, or from a random one.",
    )
    widths: tuple[Width, ...] = Field(
        default=(),
        max_length=32,
        title="Widths (Hz)",
        description="Pairs of bins count less beyond this distance; several widths run in turn, "
        "and none means all pairs alike.",
    )
    harmonics: float = Field(
        default=0.0,
        ge=0,
        le=10,
        title="Weight of overtones",
        description="How much a bin below 500 Hz heeds its overtones, relative to all other bins.",
    )
    iterations: Iterations = Field(default=100, description="How many steps to take at each width.")
    measure: Measure = "power-ratio"

    @property
    def steps(self) -> int:
        return (self.iterations + 1) * max(1, len(self.widths))


class Reseed(BaseStage):
    """Start FCA afresh in every bin, from who is heard when in nearby bins and overtones."""

    title = "Reseed"
    role = "align"
    kind: Literal["reseed"] = "reseed"
    width_hz: float = Field(
        default=150.0,
        ge=0,
        le=1000,
        title="Width (Hz)",
        description="Each bin starts from the consensus of the bins within this distance.",
    )
    rounds: int = Field(
        default=5,
        ge=1,
        le=100,
        title="Clustering rounds",
        description="How long each bin then follows its own evidence.",
    )

    @property
    def steps(self) -> int:
        return 1


Stage = Annotated[Fca | Fdica | Baseline | Sawada | Manifold | Reseed, Field(discriminator="kind")]
STAGES: tuple[type[BaseStage], ...] = (Fca, Fdica, Baseline, Sawada, Manifold, Reseed)
