"""Panel's widgets, each with the page's style and one way to listen to it."""

from collections.abc import Callable
from typing import Any, ClassVar

import panel as pn
import panel.models.tabulator  # before a page or a notebook collects its scripts
import param
from bokeh.models.ui.panes import Pane
from panel.layout.base import ListPanel

from .assets import sheet

Act = Callable[[Any], Any]


class Styled(param.Parameterized):
    html_attributes = param.Dict(default={})

    sheets: ClassVar[tuple[str, ...]] = ()  # in css/
    fixed: ClassVar[dict[str, Any]] = {}
    _priority_changes: ClassVar = ["value", "value_throttled"]  # which Panel would delay by 50 ms

    def __init__(self, *objects: Any, **params: Any) -> None:
        own = {"margin": 0, "width": None, "stylesheets": [sheet(*self.sheets)], **self.fixed}
        super().__init__(*objects, **{**own, **params})

    def listen(self, act: Act) -> None:
        """Call `act` with what the visitor enters."""
        self.param.watch(lambda event: act(event.new), "value")

    def put(self, **params: Any) -> None:
        self.param.update(**params)

    def echo(self: Any) -> None:
        """Send the value to the browser, although that is where it came from."""
        name = self._property_mapping.get("value", "value")

        def send() -> None:
            for model, _ in self._models.values():
                model.trigger(name, None, getattr(model, name))

        pn.state.execute(send, schedule=True)  # which takes the document's lock


class _Island(ListPanel):
    """Whenever a widget is redrawn, Bokeh lays out all around it again, but not beyond a `Pane`."""

    _bokeh_model: ClassVar = Pane
    _rename: ClassVar = {"objects": "elements"}

    def _get_properties(self, doc: Any) -> dict[str, Any]:
        return {"styles": {"display": "contents"}}

    def _compute_sizing_mode(self, *_: Any) -> dict[str, Any]:
        return {}


class Box(Styled, pn.Column):  # type: ignore[misc]
    """Its CSS classes lay out its children."""

    sheets: ClassVar[tuple[str, ...]] = ("boxes",)

    def __init__(self, *parts: Any, **params: Any) -> None:
        super().__init__(*map(_Island, parts), **params)

    def add(self, *parts: Any) -> None:
        self.extend([_Island(part) for part in parts])

    def mark(self, name: str, marked: bool) -> None:
        """Add or remove a CSS class."""
        self.css_classes = sorted({*self.css_classes, name} - (set() if marked else {name}))

    def display(self, shown: bool) -> None:
        """In place of `visible`, which the box's own layout would overrule."""
        self.html_attributes = {} if shown else {"hidden": ""}

    def _compute_sizing_mode(self, *_: Any) -> dict[str, Any]:
        return {}


class Root(Box):
    sheets = ("page",)
    fixed: ClassVar = {"sizing_mode": "stretch_width"}


class Text(Styled, pn.widgets.StaticText):  # type: ignore[misc]
    """Its value is HTML, as `form.text` makes it."""

    disable_math = param.Boolean(default=True)
    sheets = ("text",)


class Button(Styled, pn.widgets.Button):  # type: ignore[misc]
    sheets = ("pressable", "button")

    def listen(self, act: Act) -> None:
        self.on_click(lambda _: act(None))


class Entry(Styled, pn.widgets.TextInput):  # type: ignore[misc]
    sheets = ("field",)


class Search(Entry):
    """It acts at every key."""

    def listen(self, act: Act) -> None:
        self.param.watch(lambda event: act(event.new), "value_input")


class Select(Styled, pn.widgets.Select):  # type: ignore[misc]
    sheets = ("field",)


class Toggle(Styled, pn.widgets.Checkbox):  # type: ignore[misc]
    sheets = ("field",)


class Choice(Styled, pn.widgets.RadioButtonGroup):  # type: ignore[misc]
    sheets = ("choice",)
    _priority_changes: ClassVar = ["active"]


class Slider(Styled, pn.widgets.FloatSlider):  # type: ignore[misc]
    """It acts when it is released."""

    sheets = ("slider",)
    fixed: ClassVar = {"show_value": False, "tooltips": True}

    def listen(self, act: Act) -> None:
        self.param.watch(lambda event: act(event.new), "value_throttled")

    def put(self, **params: Any) -> None:
        with param.edit_constant(self):
            super().put(
                **params, **{"value_throttled": params["value"]} if "value" in params else {}
            )


class Table(Styled, pn.widgets.Tabulator):  # type: ignore[misc]
    """A click gives the row's index and the column's name."""

    sheets = ("table",)
    fixed: ClassVar = {
        **{"show_index": False, "disabled": True, "selectable": False, "sortable": False},
        **{"layout": "fit_columns", "pagination": None, "sizing_mode": "stretch_width"},
    }

    def listen(self, act: Act) -> None:
        self.on_click(lambda event: act((self.value.index[event.row], event.column)))
