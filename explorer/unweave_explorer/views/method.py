"""The sidebar's lower part: the preset, its lags, its schedule and its alignment."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from unweave import PRESETS, Recipe
from unweave.pipeline.recipe import COMMON
from unweave.settings import titles
from unweave.stages import Fca, Stage

from ..components.controls import Control, for_field, numbers, text
from ..session import Session
from .base import View
from .schedule import Schedule

_ALIGNMENT = ("mu", "start", "widths")


class MethodControls(View):
    watches = ("setup", "take", "shown")
    _advanced = False

    def __init__(self, session: Session) -> None:
        self._schedule = Schedule(session, self.refresh)
        super().__init__(session)

    def controls(self) -> Iterator[Control]:
        method, recipe = self.session.setup.method, self.session.recipe
        yield text("heading", "Method", "heading")
        edited = [] if method.is_preset else [("", f"{method.preset}, edited")]
        yield Control(
            "select",
            "recipe",
            partial(self.set, "preset"),
            tip="The preset: a paper's method, a baseline or Unweave's own.",
            value="" if edited else method.preset,
            options=edited + [(name, name) for name in PRESETS],
        )
        if method.stages is None:
            yield text("summary", PRESETS[method.preset].summary)
        if "lags" in titles(recipe) or "lags" in method.settings:
            yield self._lags(recipe)
        yield from self._schedule.controls(recipe)
        if aligning := [s for s in recipe.stages if s.titles().keys() >= set(_ALIGNMENT)]:
            yield from self._alignment(aligning[0])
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

    def _alignment(self, stage: Stage) -> Iterator[Control]:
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
        for name in filter(recipe.heeds, COMMON):
            yield self.setting(recipe, name, span=3, empty="all")
        if "share" in titles(recipe):
            share = self.session.setup.method.settings.get("share")
            yield self.setting(Fca(), "share", span=3, value=share, empty="as scheduled")
        yield self.setting(self.session.setup, "seed", span=3)
