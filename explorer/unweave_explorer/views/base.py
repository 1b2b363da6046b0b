"""What views have in common."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, ClassVar

import panel as pn

from unweave.errors import InputError
from unweave.pipeline.fields import Settings

from ..components import Form
from ..components.controls import Control, for_field
from ..session import Session
from .pictures import Gallery


class View:
    """A form whose controls are a function of the session."""

    watches: ClassVar[tuple[str, ...]] = ()  # the session's parameters that `controls` reads
    layout: ClassVar[str] = "grid"
    component: ClassVar[type[Form]] = Form

    def __init__(self, session: Session) -> None:
        self.session = session
        self.form = self.component(self._report, layout=self.layout, sizing_mode="stretch_width")
        session.param.watch(lambda *_: self.refresh(), [*self.watches, "problem"])
        self.refresh()

    def controls(self) -> Iterable[Control]:
        raise NotImplementedError

    def refresh(self) -> None:
        self.form.draw(self.controls(), self.session.problem)

    def remember(self, name: str, value: Any) -> None:
        """Set an attribute that concerns only this view."""
        setattr(self, name, value)
        self.refresh()

    def set(self, name: str, value: Any) -> None:
        self.session.change(**{name: value})

    def setting(self, owner: Settings, name: str, **spec: Any) -> Control:
        return for_field(owner, name, partial(self.set, name), **spec)

    def _report(self, problem: InputError | None) -> None:
        self.session.problem = problem


class Tab(View):
    """A view under the player. It is built when first opened, and rests while hidden."""

    title: ClassVar[str]
    height: ClassVar[int] = 190  # of its pictures
    layout = "row"
    on_tap: Any = None  # a method that gets the `x` and `y` of a click on a picture

    def __init__(self, session: Session) -> None:
        self.pictures = pn.Row(sizing_mode="stretch_width", styles={"min-width": "0"})
        self._gallery = Gallery(self.pictures, self.height, self.on_tap)
        self._painted: tuple[object, ...] | None = None
        super().__init__(session)
        session.param.watch(lambda _: self.refresh(), "tab")

    def panel(self) -> pn.viewable.Viewable:
        return column(self.form, self.pictures, gap="4px")

    def refresh(self) -> None:
        if self.session.tab == self.title:
            super().refresh()
            self.draw()

    def draw(self) -> None:
        """Bring `pictures` up to date."""

    def paint(self, make: Callable[..., tuple[list[Any], Any]], *arguments: object) -> None:
        """If the arguments have changed, have another thread `make` the gallery's new content."""
        if arguments != self._painted:
            self._painted = arguments
            work = partial(make, *arguments)
            self.session.errand(self.title, work, lambda made: self._gallery.show(*made))


def column(*children: Any, **styles: str) -> pn.Column:
    css = {name.replace("_", "-"): value for name, value in styles.items()}
    return pn.Column(*children, sizing_mode="stretch_width", styles={"min-width": "0", **css})
