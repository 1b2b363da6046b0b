"""The open lesson, above the plots."""

from collections.abc import Iterator

from ..components.controls import Control, button, pick, text
from ..lessons import Lesson
from .base import View


class LessonCard(View):
    watches = ("lesson", "setup")
    layout = "lesson"
    _answered: Lesson | None = None

    def controls(self) -> Iterator[Control]:
        lesson: Lesson | None = self.session.lesson
        if not lesson:
            return
        yield text("question", lesson.question, "question", lead=lesson.title)
        yield button("leave", "", self._leave, icon="close", tip="Close the lesson")
        answered = self._answered == lesson
        if answered:
            yield text("answer", lesson.answer, lead="What happens:")
        else:
            hints = (("look", "Look:", lesson.look), ("listen", "Listen:", lesson.listen))
            yield from (text(name, words, lead=lead) for name, lead, words in hints if words)
        trials = list(lesson.trials)
        yield Control(
            "choice",
            "trials",
            lambda index: self._try(lesson, pick(trials, index)),
            label="Click to run:" if trials else None,
            style="chips",
            options=list(enumerate(trials)),
            value=self._current(lesson),
        )
        if lesson.answer:
            label, then = ("Hints", None) if answered else ("Answer", lesson)
            yield button("reveal", label, lambda: self.remember("_answered", then))

    def _current(self, lesson: Lesson) -> int | None:
        setups = [lesson.setup(trial) for trial in lesson.trials]
        return setups.index(self.session.setup) if self.session.setup in setups else None

    def _try(self, lesson: Lesson, trial: str) -> None:
        self.session.apply(lesson.setup(trial))
        self.session.run(name=trial)

    def _leave(self) -> None:
        self.session.lesson = None
