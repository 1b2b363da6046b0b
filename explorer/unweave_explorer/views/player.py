"""The player: the mixture, and each source as estimated, as it truly is, or from another run."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from unweave import audio
from unweave.metrics import show
from unweave.pipeline.excerpt import is_long

from .. import palette, tracks
from ..components.assets import sheet
from ..components.custom import Player
from ..components.form import Control, button, choice, select
from ..components.widgets import Box, Choice
from ..page import Page
from ..sharing.files import file_name
from ..state.history import Record
from ..state.takes import Take
from .base import View
from .status import moment

NOISE = -1  # in place of a source's index
_VERSIONS = (
    "Estimate: the source as separated. Truth: its reference. Dry: the estimate without late "
    "reverberation, in mono. Early: its direct sound and first echoes. Late: its reverberation."
)


class Track(NamedTuple):
    identity: tuple[object, ...]
    caption: str
    file: str
    take: Take
    samples: Callable[[], np.ndarray]


class Listening(View):
    style = "row deck"

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.player = Player()
        self.box = Box(self.player, self.form.box, css_classes=["card", "listening"])
        self._loaded: object = None
        self._asked: object = None

    def controls(self) -> Iterator[Control]:
        record, source, versions = self.work.shown, self._source, self._versions()
        chips = [(n, f"Source {n + 1}{self._verdict(n)}") for n in range(self._count)]
        colours = enumerate(palette.SOURCES[: self._count], start=2)
        dots = "".join(f".bk-btn:nth-child({n}){{--dot:'●';--colour:{c}}}" for n, c in colours)
        yield choice(
            "track",
            self.listen_to,
            [(None, "Mixture"), *chips, *[(NOISE, "Noise")] * bool(record)],
            source,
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
            look = {"label": "Run to hear", "tip": "Hear the same talker from another run."}
            options, value = (
                [("estimate", "This run"), *others],
                version if version in dict(others) else "estimate",
            )
            yield select(
                "other",
                choose,
                options,
                value,
                style="unlabelled" + " push" * (value != "estimate"),
                **look,
            )
        label, style = "Download this track with all its channels", "bare" + " push" * (not own)
        yield button(
            "download",
            label,
            self._download,
            "down",
            style=style,
            tip=label,
            disabled=not self._track(),
        )
        yield self.enlarger("the player", "corner")

    def refresh(self) -> None:
        self.box.mark("enlarged", self.page.enlarged == "the player")
        super().refresh()
        track = self._track()
        identity = track and track.identity
        if identity != self._asked:
            self._asked = identity
            self.page.errands.cancel("track")
            if track and identity != self._loaded:
                make = partial(_clip, track)
                self.page.errands.start("track", make, partial(self._load, track), "track")
        if not self.work.draft.take and not self.work.editor.queue and self._loaded:
            self.player.param.update(clip={}, caption="")
            self._loaded = None
        self.player.note = self._note(track)

    def tick(self, report: bool) -> None:
        if self.player.playing and self._source is not None:
            self.work.runner.hear()

    def listen_to(self, source: int | None) -> None:
        if source is None or (self.work.shown and source < self._count):
            self.choose("source", source)
            self.work.runner.hear(at_once=True)

    @property
    def _count(self) -> int:
        record = self.work.shown
        if record and record.result:
            return len(record.result.tracks)
        return (record.draft.setup.sources or 0) if record else 0

    @property
    def _source(self) -> int | None:
        """Until one is chosen, the first result brings source 1, unless the mixture is playing."""
        record = self.work.shown
        if "source" not in self.work.choices and record and record.result:
            self.choose("source", None if self.player.playing else 0)
        source: int | None = self.chosen("source")
        return source if record and (source or 0) < self._count else None

    @property
    def _version(self) -> str | int:
        version: str | int = self.chosen("version")
        return version if version in self._versions() else "estimate"

    def _verdict(self, source: int) -> str:
        result = self.work.shown and self.work.shown.result
        if result and result.scores:
            unit = tracks.reference(result, source) >= 0 and len(self.work.history.records) < 2
            return f"  {show(result.scores.sdr[source])}{' dB' * unit}"
        return "  doubtful" * bool(result and result.doubtful[source])

    def _versions(self) -> dict[str | int, tuple[Record, int, str]]:
        """For each way to hear the chosen source: the run, its source, and the version of that."""
        record, source = self.work.shown, self._source
        if not (record and record.result) or source is None or source == NOISE:
            return {}
        found: dict[str | int, tuple[Record, int, str]] = {
            name: (record, source, name) for name in tracks.versions(record, source)
        }
        for other in self.work.history.records:
            if (theirs := tracks.counterpart(record, source, other)) is not None:
                found[other.number] = (other, theirs, "estimate")
        return found

    def _track(self) -> Track | None:
        record, source, take = self.work.shown, self._source, self.work.draft.take
        if source is None or not record:
            return (
                None
                if not take
                else Track(
                    (take,),
                    f"Mixture · {take.scene.name}",
                    "mixture.wav",
                    take,
                    lambda: take.scene.mixture,
                )
            )
        if not (result := record.result):
            return None
        if source == NOISE:
            names = f"Noise · {moment(record)}", file_name(record, "_noise.wav")
            return Track((result, NOISE, names), *names, record.take, lambda: result.noise)
        record, source, version = self._versions()[self._version]
        ending = f"_source_{source + 1}{f'_{version}' * (version != 'estimate')}.wav"
        names = _caption(record, source, version), file_name(record, ending)
        samples = partial(tracks.samples, record.take, record.outcome, source, version)
        return Track((record.result, source, version, names), *names, record.take, samples)

    def _note(self, track: Track | None) -> str:
        if track:
            failed = track.identity != self._loaded and "track" not in self.page.errands
            return (
                ""
                if track.identity == self._loaded
                else "This track cannot be played."
                if failed
                else "Loading…"
            )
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


def _clip(track: Track) -> dict[str, Any]:
    return tracks.clip(track.take, track.samples())


def _caption(record: Record, source: int, version: str) -> str:
    result, reference = record.outcome, tracks.reference(record.outcome, source)
    parts = [f"Source {source + 1}, {version}", moment(record)]
    if reference >= 0:
        parts.append(f"scored against {record.take.reference_name(reference)}")
    seconds = result.tracks.shape[1] / result.rate
    if not result.finished and is_long(seconds, result.recipe.used("excerpt_seconds")):
        parts.append("only the fitted excerpt has sound")
    return " · ".join(parts)
