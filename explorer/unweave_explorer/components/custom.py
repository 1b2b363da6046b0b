"""The components for which Panel has no widget. Each has a module of its name in js/."""

from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

import param
from panel.custom import JSComponent

from unweave.errors import InputError

from .assets import script
from .inbox import Inbox
from .widgets import Act, Styled

_CHUNK = 4_000_000  # bytes of a download


class Custom(Styled, JSComponent):  # type: ignore[misc]
    _act: Act | None = None

    def listen(self, act: Act) -> None:
        self._act = act

    def _handle_msg(self, message: Any) -> None:
        if self._act:
            self._act(message)


class Lags(Custom):
    """Chips. It sends {"add": text} or {"remove": lag}."""

    lags = param.List()
    ms = param.Number(doc="From one frame to the next.")
    sheets = ("pressable", "lags")
    _esm = script("lags")


class Stages(Custom):
    """The schedule. It sends [deed, index, label], where the deed is "open" or "remove"."""

    rows = param.List(doc="Each stage's label, summary, role and gist.")
    chosen = param.Integer(default=-1)
    sheets = ("pressable", "stages")
    _esm = script("stages")


class Plan(Custom):
    """The floor plan. It sends [talker, x, y], with no talker for the array."""

    room = param.Dict()
    sheets = ("plan",)
    _esm = script("plan")


class Player(Custom):
    """One transport and one spectrogram for every track."""

    clip = param.Dict(doc="The track's `wav`, its `levels` in `rows`, and `top` frequency in Hz.")
    caption = param.String(doc="What the clip is.")
    note = param.String(doc="Why the chosen track is not there. The clip is silent meanwhile.")
    playing = param.Boolean()
    loop = param.List(doc="The start and end in seconds of a passage that repeats, if any.")
    heat = param.List(doc="The spectrogram's colours.")
    channel = param.String(doc="Names the events by which it and the lanes of its page talk.")
    sheets = ("pressable", "player")
    _esm = script("player")


class Opening(Custom):
    """The opening picture. It sends the pick of what is clicked, or "run"."""

    scene = param.Dict()
    waves = param.Dict(doc="The outlines of the `microphones` and the `voices`.")
    heard = param.String(doc="The pick that the player has.")
    sheets = ("pressable", "opening")
    _esm = script("opening")


class Lanes(Custom):
    """It sends ["solo", index], ["mute", index] or ["loop", start, end]."""

    picture = param.Dict(doc="The `lanes`, and the `span` of seconds that they show.")
    state = param.Dict(doc="The indices that are `heard`, and the `passage` that repeats.")
    channel = param.String()
    sheets = ("pressable", "lanes")
    _esm = script("lanes")


class Receiver(Protocol):
    def progress(self, nbytes: int) -> bool:
        """Whether the files are still wanted."""

    def finish(self, files: list[tuple[str, bytes]]) -> None: ...

    def fail(self, error: InputError) -> None: ...


class Upload(Custom):
    """Files in chunks. As they begin to come, it sends a function that takes their `Receiver`
    and the most bytes that they may have.

    Panel's `FileInput` ends the connection on a file of 23 MB, and its `FileDropper` tells neither
    when an upload begins nor when the last of several files is there.
    """

    text = param.String()
    accept = param.String()
    multiple = param.Boolean()
    sheets = ("pressable", "upload")
    _esm = script("upload")

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._current: tuple[object, Inbox, Receiver] | None = None

    def interrupt(self, why: str) -> None:
        current, self._current = self._current, None
        if current:
            current[2].fail(InputError(why))

    def _handle_msg(self, message: Any) -> None:
        if "total" in message:
            self.interrupt("")
            super()._handle_msg(self._opening(message["upload"], message["total"]))
        elif "error" in message:
            self.interrupt("The file cannot be read. Choose it again.")
        elif self._current and self._current[0] == message["upload"]:
            self._add(message["chunk"], *self._current[1:])
        wanted = self._current and self._current[0]
        self._send_msg({"upload": message["upload"], "wanted": wanted == message["upload"]})

    def _opening(self, number: object, total: int) -> Callable[..., None]:
        def open_with(make: Callable[[], Receiver], most: int) -> None:
            self._current = number, Inbox(total, most), make()

        return open_with

    def _add(self, chunk: dict[str, Any], inbox: Inbox, receiver: Receiver) -> None:
        try:
            files = inbox.add(**chunk)
        except InputError as error:
            return self.interrupt(str(error))
        if not receiver.progress(inbox.nbytes):
            self._current = None
        elif files:
            self._current = None
            receiver.finish(files)


class Recorder(Upload):
    """Its file comes from the microphone. It explains by itself why there can be none."""

    sheets = ("pressable", "recorder")
    _esm = script("recorder")


class Browser(Custom):
    """The window around the page: its address, storage, connection, keys, help and downloads."""

    owned = param.Boolean(doc="Whether the page has the window to itself, unlike in a notebook.")
    query = param.String()
    theme = param.String(doc='"light" or "dark"; by default the system\'s.')
    system_dark = param.Boolean()
    large = param.Boolean()
    sheets = ("browser",)
    _esm = script("browser")

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._outbox: deque[tuple[str, memoryview]] = deque()

    def send(self, **message: Any) -> None:
        self._send_msg(message)

    def download(self, name: str, content: bytes) -> None:
        """In chunks that the browser asks for, as one large message would crash its tab."""
        self._outbox.append((name, memoryview(content)))
        if len(self._outbox) == 1:
            self._send_chunk()

    def _send_chunk(self) -> None:
        name, content = self._outbox[0]
        self.send(download=name, chunk=bytes(content[:_CHUNK]), left=len(content[_CHUNK:]))

    def _handle_msg(self, message: Any) -> None:
        if "received" not in message:
            return super()._handle_msg(message)
        name, content = self._outbox.popleft()
        if rest := content[_CHUNK:]:
            self._outbox.appendleft((name, rest))
        if self._outbox:
            self._send_chunk()
