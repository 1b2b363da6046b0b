"""The list of stages, and an editor for any kind of stage, built from its fields."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from unweave.recipes import Recipe
from unweave.stages import STAGES, BaseStage

from ..components.controls import Control, button, for_field, pick, text
from ..session import Session


class Schedule:
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        self._session, self._refresh = session, refresh
        self._chosen: int | None = None

    def controls(self, recipe: Recipe) -> Iterator[Control]:
        stages = recipe.stages
        if self._chosen is not None and self._chosen >= len(stages):
            self._chosen = None
        rows = [
            {
                "key": n,
                "cells": [s.label, _summary(s)],
                "chosen": n == self._chosen,
                "style": s.role,
            }
            for n, s in enumerate(stages)
        ]
        yield Control(
            "table",
            "stages",
            lambda click: self._click(*click),
            label=f"Schedule of {len(stages)} (click a stage to edit it)",
            tip="The stages run in order. Those before a changed one are not computed again.",
            style="schedule",
            rows=rows,
        )
        if self._chosen is not None:
            yield from self._editor(self._chosen, stages[self._chosen])
        kinds = [(n, kind.title) for n, kind in enumerate(STAGES)]
        options = [("", "+ Add a stage"), *kinds]
        tip = "Add a stage after the chosen one, or at the end."
        yield Control("select", f"add {len(stages)}", self._add, tip=tip, options=options, value="")

    def _editor(self, index: int, stage: BaseStage) -> Iterator[Control]:
        summary = (type(stage).__doc__ or "").split("\n")[0]
        yield text("stage", summary, lead=f"Stage {index + 1}.")
        for name in type(stage).model_fields:
            if name != "kind":
                act = partial(self._edit, index, name)
                yield for_field(stage, name, act, f"stage {name}", span=3)
        last = len(self._stages) - 1
        for name, to, end in (("Earlier", index - 1, 0), ("Later", index + 1, last)):
            move = partial(self._move, index, to)
            yield button(name, name, move, icon=name.lower(), span=2, disabled=index == end)
        yield button("done", "Done", partial(self._click, "open", index), span=2)

    @property
    def _stages(self) -> list[Any]:
        return list(self._session.recipe.stages)

    def _click(self, action: str, index: int) -> None:
        stages = self._stages
        pick(stages, index)
        if action == "remove":
            del stages[index]
            self._commit(stages, None)
        else:
            self._chosen = None if self._chosen == index else index
            self._refresh()

    def _edit(self, index: int, name: str, value: Any) -> None:
        stages = self._stages
        stages[index] = stages[index].replace(**{name: value})
        self._commit(stages, index)

    def _move(self, index: int, to: int) -> None:
        stages = self._stages
        stages.insert(to, stages.pop(index))
        self._commit(stages, to)

    def _add(self, choice: int) -> None:
        """A stage that can only be first takes the first one's place; others start as a copy."""
        kind, stages = pick(STAGES, choice), self._stages
        if kind.role == "start":
            self._commit([kind(), *stages[1:]], 0)
            return
        index = len(stages) if self._chosen is None else self._chosen + 1
        alike = [stage for stage in stages[:index] if isinstance(stage, kind)]
        stages.insert(index, alike[-1] if alike else kind())
        self._commit(stages, index)

    def _commit(self, stages: list[Any], chosen: int | None) -> None:
        setup = self._session.setup.with_stages(tuple(stages))
        self._chosen = chosen
        self._session.apply(setup)


def _summary(stage: BaseStage) -> str:
    fields = dict(stage)
    parts = []
    if fields.get("share", 1) > 1:
        parts.append(f"share {fields['share']}")
    if "iterations" in fields:
        rounds = len(fields.get("widths", ()))
        parts.append(f"{rounds} × " * (rounds > 1) + f"{fields['iterations']} iter.")
    return " · ".join(parts)
