"""What views have in common."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, ClassVar

from unweave import limits, paper
from unweave.charts import Chart
from unweave.errors import InputError
from unweave.io.tables import Table

from .. import tracks
from ..components.custom import Upload
from ..components.fields import plain_words
from ..components.form import Control, Form, button, text
from ..components.widgets import Box
from ..lessons import Lesson
from ..page import Page
from ..palette import Look
from ..state.editor import Deed
from ..state.history import Sight
from ..state.material import File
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
        self.forms = [self.form]

    @property
    def work(self) -> Workspace:
        return self.page.work

    def controls(self) -> Iterable[Control]:
        raise NotImplementedError

    def refresh(self) -> None:
        self.fill(self.form, self.controls())

    def fill(self, form: Form, controls: Iterable[Control]) -> None:
        problem = self.work.problem
        form.draw(_explained(list(controls), problem) if problem and self.explains else controls)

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

    def reschedule(self, change: Callable[..., Any], *arguments: Any) -> None:
        """Queue `change(draft, its recipe, ...)`."""
        counted = self.work.counted
        self.edit(lambda draft: change(draft, draft.recipe(counted), *arguments))

    @property
    def pick(self) -> tracks.Pick:
        """The chosen track, or the mixture if the scene or the run has no such."""
        pick, take, shown = self.chosen("source"), self.work.draft.take, self.work.shown
        if isinstance(pick, str):
            return pick if take and tracks.in_words(pick, take, shown) else None
        return pick if shown and (pick or 0) < self.work.sources else None

    @property
    def passage(self) -> tuple[float, float] | None:
        """The seconds that repeat, if they were chosen in a scene of this length."""
        take, (seconds, start, end) = self.work.draft.take, self.chosen("passage") or (0, 0, 0)
        return (start, end) if take and take.monitor.seconds == seconds else None

    def listen_to(self, pick: tracks.Pick) -> None:
        if not isinstance(pick, int) or (self.work.shown and pick < self.work.sources):
            self.choose("source", pick)
            self.work.runner.hear(at_once=True)

    def hear(self, pick: tracks.Pick, version: str = "estimate") -> None:
        """Play a track; or pause it, if it is playing."""
        same = (pick, version) == (self.pick, self.chosen("version", "estimate"))
        self.listen_to(pick)
        self.choose("version", version)
        self.page.play = "again" if same else "now"

    def open_lesson(self, index: int) -> None:
        if index >= 0:
            self.open_step(self.page.lessons[index], 0)

    def open_step(self, lesson: Lesson, index: int) -> None:
        self.page.play = "never"
        self.work.edit(*self.work.opening(lesson, index))

    def upload(
        self,
        name: str,
        read: Callable[[list[File]], Deed],
        after: str = "",
        most: int = limits.MAX_UPLOAD_BYTES,
        kind: type[Upload] = Upload,
        **spec: Any,
    ) -> Control:
        """`read` runs on another thread. The files go if those for `after` are refused."""
        arrival = partial(_Arrival, self.page, read, after)
        return Control(kind, name, lambda begin: begin(arrival, most), **spec)

    def enlarger(self, part: str, style: str = "") -> Control:
        large = self.page.enlarged == part
        label = f"{'Shrink' if large else 'Enlarge'} {part}"
        press = partial(setattr, self.page, "enlarged", "" if large else part)
        look = {"icon": "shrink" if large else "enlarge", "style": f"plain bare wide-only {style}"}
        return button(f"enlarge {part}", label, press, tip=label, **look)

    def copier(self, name: str, value: str, tip: str) -> Control:
        data = {"data-copy": value, **({"data-link": "yes"} if name == "link" else {})}
        return button(name, f"Copy {name}", lambda: None, tip=tip, attributes=data)

    def plot_button(self, name: str, charts: Callable[[], list[Chart]], **spec: Any) -> Control:
        def download() -> None:
            self.page.download_all(name, partial(paper.files, charts=charts()))

        label = f"Download {name} as SVG, with the data as CSV"
        return button(
            f"plots of {name}", label, download, "down", style="plain bare", tip=label, **spec
        )

    def table_buttons(
        self, stem: str, table: Callable[[], Table], name: str = "Table"
    ) -> Iterator[Control]:
        for form, ending, write in (("CSV", "csv", Table.csv), ("LaTeX", "tex", Table.latex)):
            make = partial(lambda write: write(table()).encode(), write)
            download = partial(self.page.download, f"{stem}.{ending}", make)
            yield button(f"table {ending}", f"{name} ({form})", download, "down")

    def _handle(self, control: Control, value: Any) -> None:
        self.page.act(control.name, lambda: control.act and control.act(value))


class Tab(View):
    """A view under the player. It is built when first opened, and rests while hidden."""

    title: ClassVar[str]
    style = "row"
    on_tap: Any = None  # a method that gets the index of a plot, and the `x` and `y` of a click
    follows: ClassVar[str] = ""  # what it needs of a `Glimpse`, if it follows a run as it goes

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.more = Form("row", self._handle)  # below the plots
        self.forms.append(self.more)
        self.gallery = Gallery(self.on_tap and self._tapped)
        self.box = self.lay_out()
        self._painted: tuple[object, ...] = ()
        self._seen: Sight | None = None

    @property
    def sight(self) -> Sight | None:
        return self.work.shown.sight if self.work.shown else None

    @property
    def invitation(self) -> str:
        """What to say for a run that has no result to show."""
        return "Waiting for the run." if self.work.shown else "Press Run."

    def more_controls(self) -> Iterable[Control]:
        return ()

    @property
    def has_charts(self) -> bool:
        return bool(self.gallery.charts)

    def charts(self) -> list[Chart]:
        """For the visitor to download."""
        return list(self.gallery.charts)

    def tick(self, report: bool) -> None:
        if self.follows:
            self.work.runner.watch(self.follows)
            if self.sight is not self._seen:
                self.refresh()

    def lay_out(self) -> Box:
        return Box(self.form.box, self.gallery.box, self.more.box, css_classes=["tab"])

    def rest(self) -> None:
        self._painted = ()
        self.box.display(False)

    def refresh(self) -> None:
        self._seen = self.sight
        super().refresh()
        self.box.display(True)
        self.draw()
        self.fill(self.more, self.more_controls())
        self.gallery.mark(stale=self.title in self.page.errands)

    def draw(self) -> None:
        """Bring the gallery up to date."""

    def paint(self, make: Callable[..., Any], subject: Any, *more: Any) -> None:
        """Have another thread `make(look, subject, ...)` the pictures, unless they are there."""
        look = self.page.look
        if (look, subject, *more) == self._painted:
            return
        self._painted = (look, subject, *more)
        if subject:
            work = partial(make, *self._painted)
            self.page.errands.start(self.title, work, partial(self.show, look))
        else:
            self.page.errands.cancel(self.title)
            self.show(look, [])

    def show(self, look: Look, made: Any) -> None:
        """What `paint` has made."""
        self.gallery.show(look, made)

    def _tapped(self, index: int, x: float, y: float) -> None:
        self.page.act(None, partial(self.on_tap, index, x, y))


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
