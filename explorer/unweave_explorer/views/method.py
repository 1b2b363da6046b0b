"""The sidebar's lower part: the preset, its lags, its schedule and its alignment."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from unweave.presets import PRESETS
from unweave.recipes import Recipe
from unweave.stages import Fca, Manifold

from ..components.controls import Control, for_field, numbers, text
from ..session import Session
from ..setups import COMMON
from .base import View
from .schedule import Schedule

_FOR_FCA = ("beta", "excerpt_seconds", "components")


class MethodControls(View):
    watches = ("setup", "take")
    _advanced = False

    def __init__(self, session: Session) -> None:
        self._schedule = Schedule(session, self.refresh)
        super().__init__(session)

    def controls(self) -> Iterator[Control]:
        setup, recipe = self.session.setup, self.session.recipe
        yield text("heading", "Method", "heading")
        edited = [] if setup.is_preset else [("", f"{setup.preset}, edited")]
        yield Control(
            "select",
            "recipe",
            partial(self.set, "preset"),
            tip="The preset: a paper's method, a baseline or Unweave's own.",
            value="" if edited else setup.preset,
            options=edited + [(name, name) for name in PRESETS],
        )
        if setup.stages is None:
            yield text("summary", PRESETS[setup.preset].summary)
        if recipe.lags or setup.lags is not None:
            yield self._lags(recipe)
        yield from self._schedule.controls(recipe)
        manifolds = [stage for stage in recipe.stages if isinstance(stage, Manifold)]
        if manifolds:
            yield from self._alignment(manifolds[0])
        fold = partial(self.remember, "_advanced")
        hint = "STFT, β, sharing, seed"
        yield Control("fold", "advanced", fold, text="Advanced", detail=hint, value=self._open)
        if self._open:
            yield from self._advanced_controls(recipe)

    @property
    def _open(self) -> bool:
        problem = self.session.problem
        return bool(self._advanced or (problem and problem.setting in COMMON))

    def _lags(self, recipe: Recipe) -> Control:
        return Control(
            "lags",
            "lags",
            self._set_lags,
            label="Lags L (frames after frame 0)",
            tip=Fca.model_fields["lags"].description,
            value=list(recipe.lags),
            ms=recipe.hop_ms,
        )

    def _set_lags(self, words: str) -> None:
        self.set("lags", Fca().replace(lags=numbers(words)).lags)

    def _alignment(self, stage: Manifold) -> Iterator[Control]:
        mu = for_field(stage, "mu", partial(self._realign, "mu"))
        mu.spec |= {"kind": "slider", "log": True, "step": 0.05}
        yield mu
        yield for_field(stage, "start", partial(self._realign, "start"), span=2)
        widths = partial(self._realign, "widths")
        yield for_field(stage, "widths", widths, span=4, empty="∞, all pairs alike")

    def _realign(self, name: str, value: Any) -> None:
        """The stages before the alignment are kept, so its new curve can follow at once."""
        self.set(name, value)
        if self.session.trace:
            self.session.run()

    def _advanced_controls(self, recipe: Recipe) -> Iterator[Control]:
        fits = any(isinstance(stage, Fca) for stage in recipe.stages)
        for name in COMMON:
            if fits or name not in _FOR_FCA:
                yield self.setting(recipe, name, span=3)
        if any(isinstance(stage, Fca) for stage in recipe.stages[1:]):
            share = self.session.setup.tuning.get("share")
            yield self.setting(Fca(), "share", span=3, value=share, empty="as scheduled")
        yield self.setting(self.session.setup, "seed", span=3)
