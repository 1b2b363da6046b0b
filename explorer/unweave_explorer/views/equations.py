"""A stage in words and equations, and each symbol with its present value or its control."""

import re
from collections.abc import Iterator
from functools import partial
from html import escape
from typing import Any

from unweave.pipeline.plan import Plan
from unweave.pipeline.recipe import COMMON
from unweave.stages import Stage, Symbol
from unweave.typesetting import typeset

from ..components.fields import for_field
from ..components.form import Control, markup, select, text
from ..components.widgets import Box
from ..prose import explained
from ..state import schedule_edits
from .base import Tab

_UNKNOWN = "…"


class Equations(Tab):
    title = "Equations"

    def lay_out(self) -> Box:
        self.more.box.css_classes = ["symbols"]
        return Box(self.form.box, self.more.box, css_classes=["theory"])

    def tick(self, report: bool) -> None:
        if report and self.work.runner.job:
            self.refresh()

    def controls(self) -> Iterator[Control]:
        stages, index = self.work.recipe.stages, self._index
        options = [(n, f"{n + 1}. {stage.label}") for n, stage in enumerate(stages)]
        tip = "Until you choose one, this follows the run."
        yield select(
            "explained", partial(self.choose, "stage"), options, index, label="Stage", tip=tip
        )
        explanation = stages[index].explain()
        yield markup("words", explained(explanation.words), "line")
        rows = (
            f"<small>{escape(caption)}</small><div>{typeset(tex)}</div>"
            for caption, tex in explanation.equations
        )
        yield markup("equations", f'<div class="equations">{"".join(rows)}</div>', "line")

    def more_controls(self) -> Iterator[Control]:
        index, recipe = self._index, self.work.recipe
        stage, facts = recipe.stages[index], self._facts(index)

        def filled(words: str) -> str:
            return re.sub(r"\{(\w+)\}", lambda found: str(facts.get(found[1], _UNKNOWN)), words)

        for number, symbol in enumerate(stage.explain().symbols):
            sign = f"{typeset(symbol.tex)} <span>{explained(filled(symbol.meaning))}</span>"
            yield markup(f"symbol {number}", f'<div class="symbol">{sign}</div>', "")
            yield self._control(index, stage, symbol) or text(
                f"value {number}", filled(symbol.value), "value"
            )

    def _control(self, index: int, stage: Stage, symbol: Symbol) -> Control | None:
        name, look = symbol.setting, dict[str, Any](style="unlabelled")
        if name in type(stage).model_fields:
            act = partial(self.reschedule, schedule_edits.set_field, index, name)
            return for_field([stage], name, act, f"symbol {index + 1} {name}", **look)
        if name in COMMON:
            return for_field(
                [self.work.recipe], name, partial(self.set, name), f"symbol {name}", **look
            )
        return None

    @property
    def _index(self) -> int:
        """The chosen stage; or else the one that is running, or the last of the fit."""
        stages, job, chosen = self.work.recipe.stages, self.work.runner.job, self.chosen("stage")
        running = (
            job.steps[-1].stage_index if job and job.steps and not self.work.outdated else None
        )
        last = max(n for n, stage in enumerate(stages) if stage.role != "after")
        return next(n for n in (chosen, running, last) if n is not None and n < len(stages))

    def _facts(self, index: int) -> dict[str, object]:
        work, recipe = self.work, self.work.recipe
        shown = None if work.outdated else work.shown
        facts: dict[str, object] = {
            "N": work.draft.setup.sources or (shown and work.sources) or "counted"
        }
        if take := work.draft.take:
            plan = Plan(take.checked, recipe, work.draft.setup.sources or work.counted)
            facts |= {
                "M": plan.components,
                "D": plan.components * (1 + len(recipe.lag_sets[index])),
            }
            facts |= {"F": plan.band, "T": plan.stft.frames(plan.heard)}
        own = [step for step in shown.steps[:] if step.stage_index == index] if shown else []
        for name, field in (("likelihood", "log_likelihood"), ("j", "j")):
            value = getattr(own[-1], field) if own else None
            facts[name] = (
                "after Run" if value is None else f"{value:.3f} at iteration {own[-1].iteration}"
            )
        return facts
