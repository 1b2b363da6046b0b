"""Where a visitor is in a lesson."""

from typing import NamedTuple

from ..lessons import Lesson, Step


class Course(NamedTuple):
    lesson: Lesson
    number: int = 0  # of the step, from 0
    guess: str = ""  # the choice that they have predicted
    tried: frozenset[str] = (
        frozenset()
    )  # the labels of the trials and tracks that they have clicked
    revealed: bool = False

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.number]
