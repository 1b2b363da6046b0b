"""The sidebar's lower part: the preset, its lags, its schedule and its alignment."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from bokeh.models import CustomJSTickFormatter

from unweave import PRESETS, InputError, Recipe, limits
from unweave.pipeline.recipe import COMMON
from unweave.settings import titles
from unweave.stages import Fca, Manifold, Stage

from ..components.custom import Lags
from ..components.fields import for_field, shown
from ..components.form import Control, button, grouped, markup, text
from ..components.widgets import Slider
from ..page import Page
from ..prose import explained
from ..state import schedule_edits
from .schedule import Schedule

_ALIGNMENT = {"mu", "start", "widths"}
_MU = Manifold.schema_of("mu")


class MethodControls(Schedule):
    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._powers = CustomJSTickFormatter(code="return String(+(10 ** tick).toPrecision(2))")

    def controls(self) -> Iterator[Control]:
        setup, recipe = self.work.draft.setup, self.work.recipe
        method, own = setup.method, setup.title != setup.method.preset
        yield text("method", "Method", "heading")
        groups = {"As edited": [("", setup.title)]} if own else {}
        for name, preset in PRESETS.items():
            groups.setdefault(preset.group, []).append((name, f"{preset.title} ({name})"))
        tip = "The preset: a paper's method, a baseline or Unweave's own."
        look = {"label": "Preset", "style": "unlabelled", "tip": tip}
        yield grouped("recipe", self._set_preset, groups, "" if own else method.preset, **look)
        yield markup("preset", explained(PRESETS[method.preset].summary), "hint", visible=not own)
        has_fca = any(isinstance(stage, Fca) for stage in recipe.stages)
        yield Control(
            Lags,
            "lags",
            self._change_lags,
            tip=Fca.model_fields["lags"].description,
            lags=list(recipe.lags),
            ms=recipe.hop_ms,
            visible=PRESETS[method.preset].takes_lags if method.stages is None else has_fca,
        )
        yield from super().controls()
        if aligning := [stage for stage in recipe.stages if stage.titles().keys() >= _ALIGNMENT]:
            yield from self._alignment(aligning)
        is_open = bool(self.chosen("advanced"))
        yield button(
            "advanced",
            "Advanced",
            partial(self.choose, "advanced", not is_open),
            "later" if is_open else "folded",
            style="plain fold",
            tip="The STFT, β, sharing and the seed.",
        )
        if is_open:
            yield from self._advanced(recipe)

    def _set_preset(self, name: str) -> None:
        if name:
            self.set("preset", name)
            self.choose("stage", None)

    def _change_lags(self, message: dict[str, Any]) -> None:
        words = re.findall(r"[^\s,;{}]+", str(message.get("add", "")))
        if not all(word.isdecimal() and int(word) <= limits.MAX_LAG for word in words):
            raise InputError(f"A lag is a whole number of frames, from 1 to {limits.MAX_LAG}.")
        self.reschedule(schedule_edits.change_lags, list(map(int, words)), message.get("remove"))

    def _alignment(self, stages: Sequence[Stage]) -> Iterator[Control]:
        values = sorted({dict(stage)["mu"] for stage in stages})
        yield Control(
            Slider,
            "mu slider",
            lambda power: self._realign("mu", float(f"{10**power:.2g}")),
            label=_MU["title"] + f": {shown(values[0])} to {shown(values[-1])}" * (len(values) > 1),
            tip=_MU["description"],
            value=math.log10(values[-1]),
            start=math.log10(_MU["minimum"]),
            end=math.log10(_MU["maximum"]),
            step=0.05,
            format=self._powers,
            span=4,
        )
        yield for_field(stages, "mu", partial(self._realign, "mu"), span=2, style="unlabelled")
        yield for_field(stages, "start", partial(self._realign, "start"), span=3)
        yield for_field(
            stages, "widths", partial(self._realign, "widths"), span=3, empty="∞, all alike"
        )

    def _realign(self, name: str, value: Any) -> None:
        """The stages before the alignment are kept, so its new curve can follow at once."""
        if value != "":
            self.set(name, value)
            if self.work.shown:
                self.work.run()

    def _advanced(self, recipe: Recipe) -> Iterator[Control]:
        setup = self.work.draft.setup
        for name in filter(recipe.heeds, COMMON):
            empty = "all" if Recipe.model_fields[name].default is None else None
            yield for_field([recipe], name, partial(self.set, name), span=3, empty=empty)
        if "share" in titles(recipe):
            share = setup.method.settings.get("share")
            yield for_field(
                [Fca()],
                "share",
                partial(self.set, "share"),
                span=3,
                value=share,
                empty="as scheduled",
            )
        yield for_field([setup], "seed", partial(self.set, "seed"), span=3)
