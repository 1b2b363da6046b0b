"""The player: the mixture, and each source as estimated, as it truly is, or from another run."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from unweave import audio
from unweave.metrics import show
from unweave.pipeline.excerpt import is_long

from .. import palette, tracks
from ..components import Player
from ..components.controls import Control, button, pick, text
from ..session import Session
from ..visitors import Record
from .base import View

_NOISE = -1  # in place of a source's index
_VERSIONS = {
    "estimate": "The source as the method separated it.",
    "truth": "The reference: what a perfect separation would give.",
    "dry": "The estimate without its late reverberation, in mono.",
    "early": "The estimate's direct sound and first echoes.",
    "late": "The estimate's reverberation.",
}


class Listening(View):
    watches = ("take", "shown", "records", "trace")
    layout = "row"
    component = Player
    form: Player

    def __init__(self, session: Session) -> None:
        self._source: int | None = None  # None is the mixture
        self._version: str | int = "estimate"  # or the number of another run
        self._sent: object = None
        self._chosen = False  # whether the visitor has ever picked a track
        super().__init__(session)
        self.form.param.watch(lambda _: self._note_listening(), "playing")

    def refresh(self) -> None:
        session, record = self.session, self.session.shown
        if not session.trace or (self._source or 0) >= self._count:
            self._source = None
        if record and not (self._chosen or self.form.playing):
            self._source = 0
        if self._version not in self._versions():
            self._version = "estimate"
        super().refresh()
        self._note_listening()
        self._send()

    def controls(self) -> Iterator[Control]:
        sources = [(n, f"Source {n + 1}", self._chip(n)) for n in range(self._count)]
        tip = "What is in no source: noise, hum and whatever else is left of the mixture."
        sources += [(_NOISE, "Noise", {"tip": tip})] * bool(self.session.shown)
        yield Control(
            "choice",
            "track",
            lambda n: self._choose(n if n in (None, _NOISE) else pick(range(self._count), n)),
            style="chips",
            value=self._source,
            options=[(None, "Mixture", {"tip": "What the first microphone hears."}), *sources],
        )
        if self._only_excerpt:
            yield text("excerpt", "Until the run ends, only an excerpt has sound.")
        versions = self._versions()
        choose = partial(self.remember, "_version")
        own = [(v, v.capitalize(), {"tip": tip}) for v, tip in _VERSIONS.items() if v in versions]
        if len(versions) > 1:
            yield Control("choice", "version", choose, options=own, value=self._version)
        if others := [(v, f"Run #{v}") for v in versions if v not in _VERSIONS]:
            options = [("estimate", "This run"), *others]
            tip = "Hear the same talker from another run."
            yield Control("select", "other", choose, options=options, value=self._version, tip=tip)
        tip = "Download this track with all its channels"
        yield button("download", "", self._download, icon="down", tip=tip, disabled=not self._sent)

    @property
    def _count(self) -> int:
        shown = self.session.shown
        return len(shown.result.images) if shown else self.session.setup.sources or 0

    @property
    def _only_excerpt(self) -> bool:
        shown = self.session.shown
        if not shown or shown.result.finished or self._source is None:
            return False
        result = shown.result
        return is_long(result.images.shape[1] / result.rate, result.recipe.used("excerpt_seconds"))

    def _chip(self, source: int) -> dict[str, Any]:
        shown, started = self.session.shown, bool(self.session.trace)
        chip = {"colour": palette.SOURCES[source], "disabled": not started}
        if shown and shown.result.scores:
            scores = shown.result.scores
            chip["detail"] = show(scores.sdr[source]) + " dB" * int(scores.match[source] >= 0)
        elif shown and shown.result.doubtful[source]:
            chip["detail"] = "doubtful"
        return {**chip, "tip": "A separated source." if started else "Press Run first."}

    def _choose(self, source: int | None) -> None:
        self._chosen = True
        self.session.hear_now()
        self.remember("_source", source)

    def _versions(self) -> dict[str | int, tuple[Record, int, str]]:
        """For each way to hear the chosen source, the arguments of `tracks.samples`."""
        record, source = self.session.shown, self._source
        if not record or source is None or source == _NOISE:
            return {}
        found: dict[str | int, tuple[Record, int, str]] = {
            name: (record, source, name) for name in tracks.versions(record, source)
        }
        for other in self.session.records:
            if (theirs := tracks.counterpart(record, source, other)) is not None:
                found[other.number] = (other, theirs, "estimate")
        return found

    def _track(self) -> tuple[object, str, Callable[[], np.ndarray]]:
        """What identifies the chosen track, its file name, and a function that makes it."""
        take, shown = self.session.take, self.session.shown
        if shown and self._source == _NOISE:
            return (shown, _NOISE), "noise.wav", lambda: shown.result.noise
        if not (chosen := self._versions().get(self._version)):
            return take, "mixture.wav", lambda: take.scene.mixture
        suffix = "" if self._version == "estimate" else f"_{self._version}"
        return chosen, f"source_{chosen[1] + 1}{suffix}.wav", partial(tracks.samples, *chosen)

    def _send(self) -> None:
        session, take = self.session, self.session.take
        identity, _, samples = self._track()
        self.form.note = "" if take else "There is nothing to play yet."
        if identity == self._sent:
            return
        self._sent = identity
        super().refresh()
        session.errand(
            "track",
            lambda: tracks.clip(take, samples()) if take else {},
            lambda clip: self.form.param.update(clip=clip),
        )

    def _download(self) -> None:
        _, name, samples = self._track()
        rate = self.session.take.scene.rate
        self.session.errand(
            name, lambda: audio.encode_wav(samples(), rate), partial(self.form.download, name)
        )

    def _note_listening(self) -> None:
        self.session.listening = self.form.playing and self._source is not None
