"""What views have in common."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, ClassVar

from unweave import limits
from unweave.errors import InputError

from ..components.custom import Upload
from ..components.fields import plain_words
from ..components.form import Control, Form, button, text
from ..components.widgets import Box
from ..page import Page
from ..state.editor import Deed
from ..state.uploads import File
from ..state.workspace import Workspace
from .pictures import Gallery

AUDIO_FILES: dict[str, Any] = {
    "accept": "audio/*,video/*,.w64,.caf,.opus,.mka,.mkv,.wv",
    "multiple": True,
}


class View:
    """A form whose controls are a function of the workspace."""

    style: ClassVar[str] = "grid"
    explains: ClassVar[bool] = True  # whether a refusal goes beside its control

    def __init__(self, page: Page) -> None:
        self.page = page
        self.form = Form(self.style, self._handle)

    @property
    def work(self) -> Workspace:
        return self.page.work

    def controls(self) -> Iterable[Control]:
        raise NotImplementedError

    def refresh(self) -> None:
        controls, problem = list(self.controls()), self.work.problem
        self.form.draw(_explained(controls, problem) if problem and self.explains else controls)

    def tick(self, report: bool) -> None:
        """Called ten times a second while work goes on, and less often with `report`."""

    def chosen(self, name: str, default: Any = None) -> Any:
        return self.work.choices.get(name, default)

    def choose(self, name: str, value: Any) -> None:
        """Note what is open or selected, which changes no run."""
        self.work.choices[name] = value

    def edit(self, change: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        """Queue `change(draft, ...)`."""
        self.work.edit(lambda draft: change(draft, *arguments, **options), place=self.page.place)

    def set(self, name: str, value: Any) -> None:
        self.work.edit(lambda draft: draft.change(**{name: value}), place=self.page.place)

    def upload(
        self,
        name: str,
        read: Callable[[list[File]], Deed],
        after: str = "",
        most: int = limits.MAX_UPLOAD_BYTES,
        **spec: Any,
    ) -> Control:
        """`read` runs on another thread. The files go if those for `after` are refused."""
        arrival = partial(_Arrival, self.page, read, after)
        return Control(Upload, name, lambda begin: begin(arrival, most), **spec)

    def enlarger(self, part: str, style: str = "") -> Control:
        large = self.page.enlarged == part
        label = f"{'Shrink' if large else 'Enlarge'} {part}"
        press = partial(setattr, self.page, "enlarged", "" if large else part)
        look = {"icon": "shrink" if large else "enlarge", "style": f"plain bare wide-only {style}"}
        return button(f"enlarge {part}", label, press, tip=label, **look)

    def _handle(self, control: Control, value: Any) -> None:
        self.page.act(control.name, lambda: control.act and control.act(value))


class Tab(View):
    """A view under the player. It is built when first opened, and rests while hidden."""

    title: ClassVar[str]
    style = "row"
    on_tap: Any = None  # a method that gets the `x` and `y` of a click on a picture

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.gallery = Gallery(self.on_tap and self._tapped)
        self.box = self.lay_out()
        self._painted: tuple[object, ...] = ()

    @property
    def invitation(self) -> str:
        """What to say for a run that has no result to show."""
        return "It comes when the run pauses or ends." if self.work.shown else "Press Run."

    def lay_out(self) -> Box:
        return Box(self.form.box, self.gallery.box, css_classes=["tab"])

    def rest(self) -> None:
        self._painted = ()
        self.box.display(False)

    def refresh(self) -> None:
        super().refresh()
        self.box.display(True)
        self.draw()
        self.gallery.mark(stale=self.title in self.page.errands)

    def draw(self) -> None:
        """Bring the gallery up to date."""

    def paint(self, make: Callable[..., tuple[list[Any], Any]], subject: Any, *more: Any) -> None:
        """Have another thread `make(look, subject, ...)` the pictures, unless they are there."""
        look = self.page.look
        if (look, subject, *more) == self._painted:
            return
        self._painted = (look, subject, *more)
        if subject:
            work = partial(make, *self._painted)
            self.page.errands.start(self.title, work, lambda made: self.gallery.show(look, *made))
        else:
            self.page.errands.cancel(self.title)
            self.gallery.show(look, [])

    def _tapped(self, x: float, y: float) -> None:
        self.page.act(None, lambda: self.on_tap(x, y))


class _Arrival:
    """Files on their way, which keep their place among the edits."""

    def __init__(self, page: Page, read: Callable[[list[File]], Deed], after: str) -> None:
        self._page, self._work, self._read = page, page.work, read
        follows = any(edit.place == after for edit in page.work.editor.queue)
        self._edit = page.work.edit(None, place=page.place, dependent=follows, sender=page)

    def progress(self, nbytes: int) -> bool:
        self._edit.received(nbytes)
        self._work.revision += 1
        return self._edit in self._work.editor.queue

    def finish(self, files: list[File]) -> None:
        self._edit.read(partial(self._read, files))

    def fail(self, error: InputError) -> None:
        editor = self._work.editor
        editor.refuse(self._edit, error) if str(error) else editor.withdraw(self._edit)


def _explained(controls: list[Control], problem: InputError) -> Iterator[Control]:
    """The message comes last, so that no widget is moved, and is shown under its control's row."""
    found, passed, filled = False, False, 0
    for control in controls:
        if passed:
            control.params["css_classes"].append("explained")
        elif control.name == problem.setting and control.params["visible"]:
            control.params["css_classes"].append("refused")
            found = True
        if control.params["visible"]:
            filled = filled % 6 + control.span
        passed |= found and filled >= 6
        yield control
    if found:
        words = plain_words(str(problem))
        yield text("error", words, "error line explanation", attributes={"role": "alert"})
