"""The page's own Panel components. They load nothing from other hosts, and show all text as text.

A whole panel of controls is one `Form`, and so one Bokeh model, which keeps the page quick.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import param
from panel.custom import JSComponent

from unweave.errors import InputError

from .controls import Control
from .inbox import Inbox


def _text(*names: str) -> str:
    return "\n".join((Path(__file__).parent / name).read_text("utf-8") for name in names)


_FORM = ("dom.js", "inputs.js", "blocks.js", "plan.js", "form.js")


class Form(JSComponent):
    """Draws `Control`s, and calls a control's `act` with what the visitor enters."""

    items = param.List()
    layout = param.String("grid", doc="The form's CSS class in form.css.")

    _esm = _text(*_FORM) + "export function render({ model }) { return form(model); }"
    _stylesheets = [_text("controls.css", "form.css")]  # noqa: RUF012

    def __init__(self, report: Callable[[InputError | None], None], **params: Any) -> None:
        super().__init__(margin=0, **params)
        self._report = report
        self._controls: dict[str, Control] = {}
        self._inbox = Inbox()

    def draw(self, controls: Iterable[Control], problem: InputError | None = None) -> None:
        """The problem goes beside the control that it names."""
        self._controls = {control.name: control for control in controls}
        self.items = [control.describe(problem) for control in self._controls.values()]

    def download(self, name: str, content: bytes) -> None:
        self._send_msg({"download": name, "content": content})

    def _handle_msg(self, message: Any) -> None:
        control = self._controls.get(message["name"])
        self._report(None)
        accepted = False
        try:
            if control and "chunk" in message:
                if (files := self._inbox.add(**message["chunk"])) and control.receive:
                    control.receive(files)
            elif control and control.act:
                control.act(message["value"])
            accepted = True
        except InputError as error:
            self._report(InputError(str(error), message["name"]))
        if "chunk" in message:
            self._send_msg({"accepted": accepted})


class Player(Form):
    """One transport and one spectrogram for every track, with a form to choose among them."""

    clip = param.Dict(doc="The track's `wav`, its `levels` in `rows`, and `top` frequency in Hz.")
    note = param.String(doc="Why there is no track.")
    playing = param.Boolean()

    _esm = _text(*_FORM, "player.js")
    _stylesheets = [_text("controls.css", "form.css", "player.css")]  # noqa: RUF012


class Browser(JSComponent):
    """The address bar, which holds the settings, and the storage, which knows the visitor."""

    query = param.String()
    secret = param.String()

    _esm = _text("browser.js")
