"""The open lesson, above the plots."""

from collections.abc import Iterator
from functools import partial

from ..components.form import Control, button, text
from ..lessons import Lesson
from .base import View


class LessonCard(View):
    style = "card row lesson"

    def controls(self) -> Iterator[Control]:
        lesson = self.work.lesson
        self.form.box.visible = bool(lesson)
        if not lesson:
            return
        yield text("question", lesson.question, "grow question", lead=lesson.title)
        yield button(
            "leave", "Close the lesson", self.work.close_lesson, "close", style="plain bare"
        )
        answered = self.chosen("answered") is lesson
        hints = {"Look:": lesson.look, "Listen:": lesson.listen}
        for lead, words in ({"What happens:": lesson.answer} if answered else hints).items():
            if words:
                yield text(lead, words, "hint half", lead=lead)
        yield text("try", "Click to run:" * bool(lesson.trials), "hint")
        settings = self.work.draft.setup.changes()
        for number, trial in enumerate(lesson.trials, start=1):
            style = "round" + " chosen" * (lesson.setup(trial).changes() == settings)
            yield button(f"trial {number}", trial, partial(self._try, lesson, trial), style=style)
        if lesson.answer:
            label, then = ("Hints", None) if answered else ("Answer", lesson)
            yield button("reveal", label, partial(self.choose, "answered", then), style="push")

    def _try(self, lesson: Lesson, trial: str) -> None:
        self.edit(lambda draft: draft.with_setup(lesson.setup(trial)))
        self.work.run(name=trial)
