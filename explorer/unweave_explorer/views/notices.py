"""What a visitor must know and no control says, in full, under the top bar."""

from collections.abc import Callable, Iterator, Sequence

from ..components.fields import plain_words
from ..components.form import Control, button, text
from ..page import Page
from ..state.history import MAX_RUNS
from .base import View

_ALERT = {"role": "alert"}


class Notices(View):
    style = "notices row"
    explains = False

    def __init__(
        self, page: Page, sidebar: Sequence[View], others: Callable[[], list[View]]
    ) -> None:
        super().__init__(page)
        self._sidebar, self._others = sidebar, others

    def controls(self) -> Iterator[Control]:
        work, problem = self.work, self.work.problem
        beside = any("error" in form for view in self._others() for form in view.forms)
        in_sidebar = any("error" in view.form for view in self._sidebar)
        folded = " narrow-only" * (in_sidebar and not self.page.toggled)
        if problem and not beside:
            yield text(
                "problem", plain_words(str(problem)), f"error line{folded}", attributes=_ALERT
            )
        if notice := " ".join(filter(None, (work.notice, self._dropped()))):
            yield text("notice", plain_words(notice), "notice grow", attributes=_ALERT)
            yield button("dismiss", "Dismiss", self._dismiss, style="plain")

    def _dropped(self) -> str:
        count = self.work.history.dropped
        runs = "run is" if count == 1 else f"{count} runs are"
        why = f"The server keeps {MAX_RUNS} at most, and fewer if its memory is short"
        return f"Your oldest {runs} gone. {why}: save those you need." * bool(count)

    def _dismiss(self) -> None:
        self.work.notice, self.work.history.dropped = "", 0
