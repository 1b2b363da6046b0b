"""Keeping a box of widgets in step with the controls that a view describes."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from html import escape
from typing import Any

import pandas as pd

from . import assets
from .custom import Upload
from .widgets import Act, Box, Button, Choice, Select, Styled, Text


class Control:
    """A widget as it should be. `act` gets what is entered, and may raise `InputError`.

    `span` is in sixths of a grid, `style` names CSS classes, and the rest are the widget's params.
    """

    def __init__(
        self,
        kind: type[Styled],
        name: str,
        act: Act | None = None,
        *,
        tip: str | None = None,
        span: int = 6,
        style: str = "",
        attributes: Mapping[str, str] | None = None,
        **params: Any,
    ) -> None:
        self.kind, self.name, self.act, self.span = kind, name, act, span
        own = {"data-name": name, **({"title": tip} if tip else {}), **(attributes or {})}
        classes = [*style.split(), f"span-{span}"]
        self.params: dict[str, Any] = {"visible": True, **params}
        self.params |= {"css_classes": classes, "html_attributes": own}


def button(
    name: str, label: str, press: Callable[[], object], icon: str = "", **spec: Any
) -> Control:
    """With the style "bare", only the icon shows."""
    if icon:
        spec["style"] = f"{spec.get('style', '')} icon {icon}"
        spec["styles"] = {"--icon": assets.icon(icon)}
    return Control(Button, name, lambda _: press(), label=label, **spec)


def text(name: str, words: str, style: str = "hint", lead: str = "", **spec: Any) -> Control:
    return markup(name, f"<b>{escape(lead)}</b> " * bool(lead) + escape(words), style, **spec)


def markup(name: str, html: str, style: str, **spec: Any) -> Control:
    """`html` must have all text in it escaped."""
    return Control(Text, name, value=html, style=style, **spec)


def select(
    name: str, act: Act, options: Iterable[tuple[Any, str]], value: Any, **spec: Any
) -> Control:
    return Control(Select, name, act, options=_by_label(options), value=value, **spec)


def grouped(
    name: str, act: Act, groups: Mapping[str, Iterable[tuple[Any, str]]], value: Any, **spec: Any
) -> Control:
    """A `select` with headings."""
    return Control(
        Select, name, act, groups={n: _by_label(g) for n, g in groups.items()}, value=value, **spec
    )


def choice(
    name: str, act: Act, options: Iterable[tuple[Any, str]], value: Any, title: str, **spec: Any
) -> Control:
    spec["attributes"] = {"role": "group", "aria-label": title}
    return Control(Choice, name, act, options=_by_label(options), value=value, **spec)


def _by_label(options: Iterable[tuple[Any, str]]) -> dict[str, Any]:
    labelled: dict[str, Any] = {}
    for value, label in options:
        labelled[f"{label} ({len(labelled) + 1})" if label in labelled else label] = value
    return labelled


class Form:
    """A widget lasts as long as its name does, so typing and focus survive every change."""

    def __init__(self, style: str, handle: Callable[[Control, Any], None]) -> None:
        self.box = Box(css_classes=style.split())
        self.widgets: dict[str, Any] = {}
        self._handle = handle
        self._controls: dict[str, Control] = {}
        self._drawn: dict[str, dict[str, Any]] = {}
        self._sent: set[str] = set()  # whose value has been changed here since it was entered
        self._drawing = False

    def __contains__(self, name: object) -> bool:
        return name in self._controls and self._controls[name].params["visible"]

    def draw(self, controls: Iterable[Control]) -> None:
        self._controls = {control.name: control for control in controls}
        self._drawing = True
        try:
            wanted = {name: self._widget(control) for name, control in self._controls.items()}
        finally:
            self._drawing = False
        for name, widget in self.widgets.items():
            if name not in wanted and isinstance(widget, Upload):  # which may be receiving
                self._drawn[name]["visible"] = widget.visible = False
                wanted[name] = widget
        self.widgets = wanted
        if list(map(id, wanted.values())) != list(map(id, self.box)):
            self.box.objects = list(wanted.values())

    def _widget(self, control: Control) -> Any:
        name, params = control.name, control.params
        widget, drawn = self.widgets.get(name), self._drawn.get(name, {})
        self._drawn[name] = dict(params)
        if type(widget) is not control.kind:
            widget = control.kind(**params)
            widget.listen(partial(self._entered, name))
        elif changed := {
            k: v for k, v in params.items() if k not in drawn or not _same(v, drawn[k])
        }:
            if changed.keys() & {"options", "groups"}:
                changed["value"] = params["value"]
            if "value" in changed and not _same(changed["value"], self.widgets[name].value):
                self._sent.add(name)
            widget.put(**changed)
        return widget

    def _entered(self, name: str, value: Any) -> None:
        if not self._drawing and (control := self._controls.get(name)):
            if isinstance(self._drawn[name].get("value"), str | int | float | None):
                self._drawn[name].pop("value", None)  # so that a refused one is taken back
                if name in self._sent:  # the two may have crossed, and left the browser with ours
                    self._sent.remove(name)
                    self.widgets[name].echo()
            self._handle(control, value)


def _same(new: Any, old: Any) -> bool:
    if isinstance(new, pd.DataFrame):
        return bool(new.equals(old))
    return bool(new == old) and not (isinstance(new, dict) and list(new) != list(old))
