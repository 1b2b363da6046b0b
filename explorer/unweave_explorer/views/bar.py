"""The top bar: run, pause, step and stop, how far the run is, undo, the lessons and the look."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from typing import Any

from .. import lessons
from ..components.form import Control, button, markup, select
from .base import View
from .status import status

_LOGO = (
    '<h1><svg viewBox="0 0 36 24" width="36" height="24" aria-hidden="true">'
    '<path stroke="#56b4e9" d="M2 15C8 19 11 4 20 4H34"/>'
    '<path stroke="#e69f00" d="M2 12C6 4 10 20 16 14S22 12 34 12"/>'
    '<path stroke="#2cc79b" d="M2 8C9 7 11 20 20 20H34"/></svg>Unweave</h1>'
)


class Bar(View):
    style = "bar"
    explains = False

    def controls(self) -> Iterator[Control]:
        yield _bare("fold", "Settings", self.fold, "menu", "Fold the sidebar away, or out (B).")
        yield markup("logo", _LOGO, "logo")
        yield from self._transport()
        state, words, detail, done = status(self.work)
        line = f"<p>{escape(words)} <span>{escape(detail)}</span></p>"
        line += f'<div class="track"><i style="width:{done:.1%}"></i></div>'
        yield markup("status", line, "status", attributes={"role": "status", "data-state": state})
        yield from self._extras()

    def tick(self, report: bool) -> None:
        if report:
            self.refresh()

    def go(self, steps: float) -> None:
        if not self.page.just_refused:  # it would run something other than what was typed
            self.work.run(steps)

    def fold(self) -> None:
        self.page.toggled, self.page.enlarged = not self.page.toggled, ""

    def _transport(self) -> Iterator[Control]:
        work, job = self.work, self.work.runner.job
        waiting = any(edit.is_run for edit in work.editor.queue)
        label = "Resume" if job and job.paused and work.runner.resumes(work.draft) else "Run"
        tip = "Separate with the settings in the sidebar (R)."
        yield button("run", label, partial(self.go, math.inf), "play", style="primary run", tip=tip)
        going = waiting or bool(job and not job.paused)
        yield _bare("pause", "Pause", work.pause, "pause", "Pause the run (P).", disabled=not going)
        tip = "Take one iteration (S)."
        yield button("step", "Step", partial(self.go, 1), "step", style="terse", tip=tip)
        tip = "End the run here, and keep its estimate (X)."
        yield button(
            "stop", "Stop", work.stop, "stop", style="terse", tip=tip, disabled=not (job or waiting)
        )

    def _extras(self) -> Iterator[Control]:
        work, browser = self.work, self.page.browser
        tip = "Take back the last edit or deletion (Ctrl+Z)."
        yield _bare(
            "undo", "Undo", work.undo, "undo", tip, disabled=not (work.past or work.editor.queue)
        )
        yield _bare(
            "redo",
            "Redo",
            work.redo,
            "redo",
            "Do it again (Ctrl+Shift+Z).",
            disabled=not work.future,
        )
        options = [
            (-1, "Lessons"),
            *((n, f"{n + 1}. {each.title}") for n, each in enumerate(self.page.lessons)),
        ]
        tip = "A course of 90 minutes that assumes nothing."
        look = {"label": "Lessons", "style": "unlabelled menu push late", "tip": tip}
        yield select("lessons", self.open_lesson, options, -1, **look)
        label = "Open a lesson file"
        spec: dict[str, Any] = {"text": label, "tip": label, "accept": ".toml"}
        yield self.upload(
            "lesson file",
            lambda files: work.opening(lessons.parse(files[0][1])),
            style="bare wide-only",
            **spec,
        )
        other = "light" if self.page.look.dark else "dark"
        theme = "" if browser.system_dark == (other == "dark") else other
        switch = partial(setattr, browser, "theme", theme)
        yield _bare(
            "theme", f"{other.capitalize()} theme", switch, "dark", f"Switch to {other}.", "late"
        )
        enlarge = partial(setattr, browser, "large", not browser.large)
        tip = "Large type, for a projector."
        yield _bare(
            "presenter",
            "Presenter type",
            enlarge,
            "type",
            tip,
            "wide-only" + " chosen" * browser.large,
        )
        yield _bare(
            "help", "Help", lambda: None, "help", "What things mean, and the keys (?).", "late"
        )


def _bare(
    name: str,
    label: str,
    press: Callable[[], object],
    icon: str,
    tip: str,
    style: str = "",
    disabled: bool = False,
) -> Control:
    return button(name, label, press, icon, style=f"bare {style}", tip=tip, disabled=disabled)
