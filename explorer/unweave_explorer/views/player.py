"""The player: the mixture, and each source as estimated, as it truly is, or from another run."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from unweave import audio, listening
from unweave.charts import SOURCES
from unweave.metrics import show

from .. import tracks
from ..components.assets import sheet
from ..components.custom import Player
from ..components.form import Control, button, choice, select
from ..components.widgets import Box, Choice
from ..page import Page
from ..state.history import Record
from ..tracks import NOISE, Pick, Track
from .base import View

_VERSIONS = (
    "Estimate: the source as separated. Truth: its reference. Dry: the estimate without late "
    "reverberation, in mono. Early: its direct sound and first echoes. Late: its reverberation."
)


class Listening(View):
    style = "row deck"

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.player = Player(channel=page.channel, heat=list(listening.HEAT))
        self.player.param.watch(lambda _: page.wake(), "playing")
        self.box = Box(self.player, self.form.box, css_classes=["card", "listening"])
        self._loaded: object = None
        self._asked: object = None

    def controls(self) -> Iterator[Control]:
        record, pick, versions, track = self.work.shown, self.pick, self._versions(), self._track()
        chips: list[tuple[Pick, str]] = [(None, "Mixture")]
        chips += [(n, f"Source {n + 1}{self._verdict(n)}") for n in range(self.work.sources)]
        chips += [(NOISE, "Noise")] * bool(record)
        chips += (
            [(pick, track.caption.split(" · ")[0][:30])] if track and isinstance(pick, str) else []
        )
        colours = enumerate(SOURCES[: self.work.sources], start=2)
        dots = "".join(f".bk-btn:nth-child({n}){{--dot:'●';--colour:{c}}}" for n, c in colours)
        yield choice(
            "track",
            self.listen_to,
            chips,
            pick,
            "Track",
            style="chips",
            tip="The mixture (0), each source and its SDR in dB (1 to 9), and the rest (N).",
            stylesheets=[sheet(*Choice.sheets), dots],
        )
        version, choose = self._version, partial(self.choose, "version")
        own = [(name, name.capitalize()) for name in versions if isinstance(name, str)]
        if own and isinstance(version, str):
            yield choice("version", choose, own, version, "Version", style="push", tip=_VERSIONS)
        if others := [(number, f"Run #{number}") for number in versions if isinstance(number, int)]:
            value = version if version in dict(others) else "estimate"
            look = {"label": "Run to hear", "tip": "Hear the same talker from another run."}
            style = "unlabelled" + " push" * (value != "estimate")
            yield select(
                "other", choose, [("estimate", "This run"), *others], value, style=style, **look
            )
        label, style = "Download this track with all its channels", "bare" + " push" * (not own)
        yield button(
            "download", label, self._download, "down", style=style, tip=label, disabled=not track
        )
        yield self.enlarger("the player", "corner")

    def refresh(self) -> None:
        self.box.mark("enlarged", self.page.enlarged == "the player")
        record = self.work.shown
        if "source" not in self.work.choices and record and record.result:
            self.choose("source", None if self.player.playing else 0)  # the first result's first
        super().refresh()
        track = self._track()
        identity = track and track.identity
        if identity != self._asked:
            self._asked = identity
            self.page.errands.cancel("track")
            if track and identity != self._loaded:
                make = partial(tracks.clip, track)
                self.page.errands.start("track", make, partial(self._load, track), "track")
        if not self.work.draft.take and not self.work.editor.queue and self._loaded:
            self.player.param.update(clip={}, caption="")
            self._loaded = None
        self.player.param.update(note=self._note(track), loop=list(self.passage or ()))
        if self.page.play and "track" not in self.page.errands:
            wanted = {"now": True, "again": not self.player.playing}.get(self.page.play, False)
            self.page.play, self.player.playing = "", bool(track) and wanted

    def tick(self, report: bool) -> None:
        if self.player.playing and self.pick is not None:
            self.work.runner.hear()

    @property
    def _version(self) -> str | int:
        version: str | int = self.chosen("version")
        return version if version in self._versions() else "estimate"

    def _verdict(self, source: int) -> str:
        result = self.work.shown and self.work.shown.result
        if result and result.scores:
            unit = listening.reference(result, source) >= 0 and len(self.work.history.records) < 2
            return f"  {show(result.scores.sdr[source])}{' dB' * unit}"
        return "  doubtful" * bool(result and result.doubtful[source])

    def _versions(self) -> dict[str | int, tuple[Record, int, str]]:
        """For each way to hear the chosen source: the run, its source, and the version of that."""
        record, source = self.work.shown, self.pick
        if not (record and record.result and isinstance(source, int)) or source == NOISE:
            return {}
        found: dict[str | int, tuple[Record, int, str]] = {
            name: (record, source, name) for name in listening.versions(record.result, source)
        }
        for other in self.work.history.records:
            if (theirs := tracks.counterpart(record, source, other)) is not None:
                found[other.number] = (other, theirs, "estimate")
        return found

    def _track(self) -> Track | None:
        record, pick, take = self.work.shown, self.pick, self.work.draft.take
        if isinstance(pick, str):
            return tracks.in_words(pick, take, record) if take else None
        if pick is None or not record:
            return tracks.mixture(take) if take else None
        if not record.result:
            return None
        return (
            tracks.noise(record)
            if pick == NOISE
            else tracks.source(*self._versions()[self._version])
        )

    def _note(self, track: Track | None) -> str:
        if track and track.identity == self._loaded:
            return ""
        if track:
            return "Loading…" if "track" in self.page.errands else "This track cannot be played."
        if self.work.editor.queue:
            return "Making the scene…"
        return (
            "Waiting for this run's estimate…"
            if self.work.shown
            else "There is nothing to play yet."
        )

    def _load(self, track: Track, clip: dict[str, Any]) -> None:
        self._loaded = track.identity
        self.page.announce(len(clip["wav"]))
        self.player.param.update(clip=clip, caption=track.caption, note="")

    def _download(self) -> None:
        if track := self._track():
            self.page.download(
                track.file, lambda: audio.encode_wav(track.samples(), track.take.scene.rate)
            )
