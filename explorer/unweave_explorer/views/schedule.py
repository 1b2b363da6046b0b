"""The list of stages, and an editor for any kind of stage, built from its fields."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from unweave import InputError
from unweave.stages import Stage, kinds

from ..components.custom import Stages
from ..components.fields import for_field
from ..components.form import Control, button, markup, select, text
from ..prose import explained
from ..state import schedule_edits
from .base import View


class Schedule(View):
    def controls(self) -> Iterator[Control]:
        stages, index = self.work.recipe.stages, self._index
        yield Control(
            Stages,
            "stages",
            lambda click: self._click(*click),
            tip="The stages run in order. Those before a changed one are not computed again.",
            rows=[[stage.label, stage.summary, stage.role, stage.gist] for stage in stages],
            chosen=-1 if index is None else index,
        )
        early = [str(n + 1) for n in range(len(stages)) if schedule_edits.misplaced(stages, n)]
        words = (
            f"Stage {', '.join(early)} pools the powers of bins that no alignment has put in order."
        )
        yield text("misplaced", words, "notice", visible=bool(early))
        if index is not None:
            yield from self._editor(index, stages[index], len(stages))
        options = [
            ("", "+ Add a stage"),
            *((name, kind.title) for name, kind in kinds().items() if kind.offered),
        ]
        tip = "Add a stage after the chosen one, or at the end."
        yield select(
            "add", self._add, options, "", label="Add a stage", style="unlabelled", tip=tip
        )

    @property
    def _index(self) -> int | None:
        index: int | None = self.chosen("stage")
        return index if index is not None and index < len(self.work.recipe.stages) else None

    def _editor(self, index: int, stage: Stage, count: int) -> Iterator[Control]:
        yield markup(
            "stage", f"<b>Stage {index + 1}.</b> {explained(stage.explain().words)}", "hint"
        )
        for name in type(stage).model_fields:
            act = partial(self.reschedule, schedule_edits.set_field, index, name)
            yield for_field([stage], name, act, f"stage {index + 1} {name}", span=3)
        for name, by, end in (("Earlier", -1, 0), ("Later", 1, count - 1)):
            spec: dict[str, Any] = {
                "span": 2,
                "disabled": index == end,
                "style": "first" * (by < 0),
            }
            yield button(name, name, partial(self._move, index, by), name.lower(), **spec)
        yield button("done", "Done", partial(self.choose, "stage", None), span=2)

    def _click(self, deed: str, index: int, label: str) -> None:
        if [stage.label for stage in self.work.recipe.stages[index:]][:1] != [label]:
            raise InputError("The schedule has just changed. Choose the stage again.")
        if deed == "remove":
            self.reschedule(schedule_edits.remove, index)
        self.choose("stage", index if deed == "open" and index != self._index else None)
        self.choose("explaining", True)

    def _move(self, index: int, by: int) -> None:
        self.reschedule(schedule_edits.move, index, index + by)
        self.choose("stage", index + by)

    def _add(self, name: str) -> None:
        if kind := kinds().get(name):
            index = schedule_edits.place_for(self.work.recipe, kind, self._index)
            self.reschedule(schedule_edits.add, index, kind)
            self.choose("stage", index)
