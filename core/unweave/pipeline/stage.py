"""The contract between stages and the loop. Built-in stages and anyone's own keep the same one."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from inspect import isabstract
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import model_serializer

from .. import limits
from ..errors import InputError
from ..io.recording import Undo
from ..io.streams import Sound
from . import kinds
from .alignment import Alignment
from .explanation import Explanation
from .fields import Settings
from .model import Model
from .problem import Problem
from .turns import Conversation

# A recipe has stages "before" the fit, then one that may "start" it or go anywhere ("any"), then
# any that come "later", "align" or go anywhere, and last those "after" the fit.
Role = Literal["before", "start", "any", "later", "align", "after"]


class Stage(Settings):
    """A step of a recipe: its fields are its settings. Defining one with a `kind` registers it."""

    kind: ClassVar[str]  # its name in files and links
    title: ClassVar[str]  # its name in menus; by default the class's
    gist: ClassVar[str] = ""  # what it does, in two or three plain words
    role: ClassVar[Role] = "any"
    reports_j: ClassVar[bool] = False
    offered: ClassVar[bool] = True  # in menus
    cites: ClassVar[tuple[str, ...]] = ()  # the publications that a methods paragraph lists for it
    uses: ClassVar[tuple[str, ...]] = ()  # which of `recipe.OPTIONAL` it heeds
    rivals: ClassVar[Mapping[str, str]] = {}  # setting one field resets the other

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "kind" in cls.model_fields:
            raise TypeError(f'Write {cls.__name__}\'s kind without an annotation: kind = "...".')
        if isinstance(vars(cls).get("kind"), str):
            if not issubclass(cls, FitStage | BeforeFit | AfterFit):
                raise TypeError(f"Derive {cls.__name__} from one of Stage's subclasses.")
            if isabstract(cls):
                raise TypeError(f"{cls.__name__} lacks {', '.join(cls.__abstractmethods__)}().")
            if required := [name for name, f in cls.model_fields.items() if f.is_required()]:
                raise TypeError(f"Give {cls.__name__}.{required[0]} a default.")
            cls.title = vars(cls).get("title", cls.__name__)
            kinds.register(cls)

    def __init__(self, /, **fields: Any) -> None:
        if not isinstance(vars(type(self)).get("kind"), str):
            raise InputError(
                f"{type(self).__name__} has no kind of its own, so a file could not tell it from "
                'other stages. Add a line like kind = "my-stage" to the class.',
                "stages",
            )
        if fields.get("kind") == self.kind:
            del fields["kind"]
        super().__init__(**fields)

    @model_serializer(mode="wrap")
    def _with_kind(self, dump: Callable[[Any], dict[str, Any]]) -> Any:
        return {"kind": self.kind, **dump(self)}

    @property
    def label(self) -> str:
        """A short name for plots and progress bars."""
        return self.title

    @property
    def summary(self) -> str:
        """A few words beside the label in a schedule."""
        return f"{dict(self)['iterations']} iter." if "iterations" in dict(self) else ""

    def explain(self) -> Explanation:
        """Its words, equations and symbols. By default the first line of its docstring."""
        return Explanation((type(self).__doc__ or "").strip().split("\n")[0])

    @property
    def steps(self) -> int:
        """How many steps to expect, iteration zero included. It may take more or fewer."""
        iterations = dict(self).get("iterations")
        return 1 + (iterations if isinstance(iterations, int) else 0)

    def lags_after(self, before: tuple[int, ...]) -> tuple[int, ...]:
        """The lags of the model that it leaves, given those of the model that it gets."""
        return ()

    def heeds(self, name: str, aligned: bool) -> bool:
        """Whether a setting for all stages reaches it; `aligned` if an alignment precedes it."""
        return name in type(self).model_fields and name != "lags"

    def check(self, sources: int, channels: int) -> None:
        """Raise `InputError` if it cannot work on such a recording."""

    @property
    def needs_all_audio(self) -> bool:
        """Whether it gets a whole recording as an array, however long that is."""
        return self.role in ("before", "after") and not vars(type(self)).get("streams")

    def fault(self, deed: str) -> InputError:
        """The error for a stage that has broken its contract."""
        return InputError(f"The stage {self.title} {deed}", "stages")

    def checked(self, values: Any, what: str, *shape: int | None) -> np.ndarray:
        """What it has handed back, if that is finite and has this shape. None is the sources."""
        array = np.asarray(values)
        sizes = zip(array.shape, shape, strict=False)
        if array.ndim != len(shape) or any(n not in (None, size) for size, n in sizes):
            wanted = ", ".join("sources" if n is None else str(n) for n in shape)
            raise self.fault(f"gave {what} of shape {array.shape}. Give ({wanted}).")
        if None in shape and not 1 <= array.shape[shape.index(None)] <= limits.MAX_SOURCES:
            raise self.fault(
                f"gave {what} of shape {array.shape}. Give 1 to {limits.MAX_SOURCES} sources."
            )
        if array.dtype.kind not in "biufc" or not np.isfinite(array).all():
            raise self.fault(f"gave {what} that are not finite numbers. Look for a division by 0.")
        return array


@dataclass(frozen=True)
class Progress:
    """A stage's state after one iteration. The callables hold until the stage is resumed."""

    iteration: int
    model: Callable[[], Model]  # gives one that later iterations leave alone
    log_likelihood: float | None = None
    j: float | None = None
    detail: str = ""  # extends the stage's label; a new one starts a new curve
    preview: Callable[[], np.ndarray] | None = None  # a quicker `model().preview()`
    changed: bool = True  # False if the images are those of the step before
    alignment: Callable[[], Alignment] | None = None


class FitStage(Stage):
    """A stage that works on spectra, and goes on from the model of the stage before it."""

    def hears(self, problem: Problem, model: Model | None) -> Problem | None:
        """What `run` gets: the bins that the model covers. None if it has nothing to do."""
        if model and model.guided and self.role == "align":
            return None
        return problem.band(0, model.bins) if model else problem

    @abstractmethod
    def run(self, problem: Problem, model: Any) -> Iterator[Progress]:
        """Yield after every iteration. `model` is None for the first, and must stay unchanged.

        The same arguments must give the same steps, as a run may ask for them again.
        """


class Prepared(NamedTuple):
    """What a stage before the fit may return in place of the bare samples."""

    samples: Any  # an array, or a `Sound` from a stage that `streams`
    undo: Undo | None = None  # applied to each separated source
    notices: tuple[str, ...] = ()
    memory: np.ndarray | None = None  # which the separator keeps, and hands to `again`
    conversation: Conversation | None = None


class BeforeFit(Stage):
    """A step on the recording, such as synchronising its channels."""

    role = "before"
    streams: ClassVar[bool] = False  # whether it takes any `io.streams.Sound`, not only arrays

    @abstractmethod
    def prepare(self, samples: np.ndarray, rate: int) -> Sound | Prepared:
        """New samples of the same shape, (samples, usable channels). Those given are read-only."""

    def again(self, samples: np.ndarray, rate: int, memory: np.ndarray | None) -> Sound | Prepared:
        """`prepare` for more audio of a scene that has been fitted."""
        return self.prepare(samples, rate)


class AfterFit(Stage):
    """A step on the separated sources, such as dereverberating them."""

    role = "after"

    @abstractmethod
    def finish(self, images: np.ndarray, rate: int) -> np.ndarray:
        """New images (sources, samples, channels), perhaps of another number of sources."""
