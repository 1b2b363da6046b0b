"""The list of stages, and an editor for any kind of stage, built from its fields."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from unweave import InputError, Recipe
from unweave.settings import edit
from unweave.stages import Stage, kinds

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
                "cells": [s.label, s.summary],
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
        options = [("", "+ Add a stage"), *((name, kind.title) for name, kind in kinds().items())]
        tip = "Add a stage after the chosen one, or at the end."
        yield Control("select", f"add {len(stages)}", self._add, tip=tip, options=options, value="")

    def _editor(self, index: int, stage: Stage) -> Iterator[Control]:
        summary = (type(stage).__doc__ or "").strip().split("\n")[0]
        yield text("stage", summary, lead=f"Stage {index + 1}.")
        for name in type(stage).model_fields:
            yield for_field(stage, name, partial(self._edit, index, name), f"stage {name}", span=3)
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
        stages[index] = edit(stages[index], {name: value})
        self._commit(stages, index)

    def _move(self, index: int, to: int) -> None:
        stages = self._stages
        stages.insert(to, stages.pop(index))
        self._commit(stages, to)

    def _add(self, name: object) -> None:
        """After the chosen stage, or as near to that as its role allows. It starts as a copy.

        A stage that can only start the fit takes the place of the one that did.
        """
        kind, stages = kinds().get(str(name)), self._stages
        if not kind:
            raise InputError("That choice is no longer there. Choose again.")
        roles = [stage.role for stage in stages]
        start, end = roles.count("before"), len(stages) - roles.count("after")
        if kind.role == "start":
            self._commit([*stages[:start], kind(), *stages[start + 1 :]], start)
            return
        places = {"before": (0, start), "after": (end, len(stages))}
        first, last = places.get(kind.role, (start + 1, end))
        index = last if self._chosen is None else min(max(self._chosen + 1, first), last)
        alike = [stage for stage in stages[:index] if stage.kind == kind.kind]
        stages.insert(index, kind(**dict(alike[-1])) if alike else kind())
        self._commit(stages, index)

    def _commit(self, stages: list[Any], chosen: int | None) -> None:
        setup = self._session.setup
        setup = setup.replace(method=setup.method.with_stages(stages))
        self._chosen = chosen
        self._session.apply(setup)
