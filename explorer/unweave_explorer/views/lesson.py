"""The open lesson, above the controls: one step at a time, with a prediction before each run."""

from collections.abc import Iterator
from functools import partial
from html import escape
from typing import Any

from .. import tracks
from ..components.form import Control, button, markup, text
from ..lessons import Lesson, Step
from ..prose import prose
from ..state.course import Course
from .base import View


class LessonCard(View):
    style = "row lesson"

    def controls(self) -> Iterator[Control]:
        course = self.work.course
        self.form.box.display(bool(course))
        if not course:
            return
        lesson, step = course.lesson, course.step
        count = f" <small>Step {course.number + 1} of {len(lesson.steps)}</small>" * (
            len(lesson.steps) > 1
        )
        yield markup("title", f"<h2>{escape(lesson.title)}{count}</h2>", "grow title")
        yield button(
            "leave", "Close the lesson", self.work.close_lesson, "close", style="plain bare"
        )
        yield from _said(lesson, "text", "", step.text)
        yield from _said(lesson, "question", "Predict:" * bool(step.choices), step.question)
        answered = self._answered(course)
        for number, label in enumerate(step.choices, start=1):
            look: dict[str, Any] = {
                "style": "line option" + " chosen" * (label == course.guess),
                "visible": label in (course.guess, step.right) or not answered,
            }
            tick, guess = "✓ " * (answered and label == step.right), partial(self._guess, label)
            yield button(f"choice {number}", tick + label, guess, **look)
        if step.choices and not course.guess:
            yield text("waiting", "Choose an answer, and then find out.", "hint line")
        else:
            yield from self._experiment(course)
        yield from self._ways_on(course)

    def _experiment(self, course: Course) -> Iterator[Control]:
        lesson, step, settings = course.lesson, course.step, self.work.draft.setup.changes()
        yield text("try", "Click to run:", "hint line", visible=bool(step.trials))
        for number, trial in enumerate(step.trials, start=1):
            current = (
                trial in course.tried and lesson.setup(course.number, trial).changes() == settings
            )
            style = "round" + " chosen" * current + " primary" * (trial not in course.tried)
            yield button(f"trial {number}", trial, partial(self._try, course, trial), style=style)
        if step.hear and (not step.trials or (self.work.shown and self.work.shown.result)):
            yield text("listen to", "Click to hear, and again to pause:", "hint line")
            for number, (label, words) in enumerate(step.hear.items(), start=1):
                pick, version = tracks.parse(words) or (None, "")
                chosen = label in course.tried and (self.pick, self.chosen("version")) == (
                    pick,
                    version,
                )
                hear = partial(self._hear, label, pick, version)
                yield button(
                    f"hear {number}", label, hear, "play", style="round" + " chosen" * chosen
                )
        if not self._answered(course):
            yield from _said(lesson, "look", "Look:", step.look, "hint")
            yield from _said(lesson, "listen", "Listen:", step.listen, "hint")
            return
        right = course.guess == step.right
        lead = ("Right." if right else "Not quite.") if step.choices else "What happens:"
        words = " ".join(filter(None, (step.choices.get(course.guess), step.answer)))
        yield from _said(
            lesson,
            "feedback",
            lead,
            words or " " * bool(step.choices),
            "feedback" + " right" * right,
        )

    def _ways_on(self, course: Course) -> Iterator[Control]:
        lesson, step, answered = course.lesson, course.step, self._answered(course)
        yield text("break", "", "line break")
        if course.number:
            yield button("back", "Back", partial(self.open_step, lesson, course.number - 1))
        if not answered and (course.guess or (step.answer and not step.choices)):
            yield button("reveal", "Answer", partial(self._note, revealed=True))
        style = "push" + " primary" * (answered or not (step.choices or step.answer))
        following = (
            self.page.lessons.index(lesson) + 1
            if lesson in self.page.lessons
            else len(self.page.lessons)
        )
        if course.number + 1 < len(lesson.steps):
            yield button(
                "next", "Next", partial(self.open_step, lesson, course.number + 1), style=style
            )
        elif following < len(self.page.lessons):
            yield button("next", "Next lesson", partial(self.open_lesson, following), style=style)

    def _answered(self, course: Course) -> bool:
        """A prediction is answered once all that would test it has been run or heard."""
        step: Step = course.step
        tested = course.tried >= set(step.trials or step.hear)
        return course.revealed or bool(course.guess and tested and not self.work.running)

    def _note(self, **changes: object) -> None:
        if self.work.course:
            self.work.course = self.work.course._replace(**changes)  # type: ignore[arg-type]

    def _guess(self, label: str) -> None:
        if self.work.course and not self._answered(self.work.course):
            self._note(guess=label)

    def _try(self, course: Course, trial: str) -> None:
        self._note(tried=course.tried | {trial}, revealed=self._answered(course))
        self.edit(lambda draft: draft.with_setup(course.lesson.setup(course.number, trial)))
        self.work.run(name=trial)

    def _hear(self, label: str, pick: tracks.Pick, version: str) -> None:
        if course := self.work.course:
            self._note(tried=course.tried | {label})
        self.hear(pick, version)


def _said(lesson: Lesson, name: str, lead: str, words: str, style: str = "") -> Iterator[Control]:
    if words:
        body = f"<p>{escape(words)}</p>" if lesson.is_plain else prose(words) or "<p></p>"
        html = body.replace("<p>", f"<p><b>{lead}</b> ", bool(lead))
        yield markup(name, html, f"prose line {style}")
