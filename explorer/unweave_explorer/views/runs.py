"""The runs that have ended: what differs between them, their scores, and ways to take one away."""

from collections.abc import Iterator
from functools import partial
from html import escape
from typing import Any

import pandas as pd

from unweave import limits, saved
from unweave.metrics import MEASURES, show

from ..components.form import Control, button, text
from ..components.widgets import Box, Entry, Table
from ..sharing import files, links, snippets
from ..sharing.differences import differences
from ..state.editor import Deed
from ..state.history import Record
from ..state.uploads import File
from .base import Tab

_OVERLAY, _RUN, _DIFFERS, _TIME, _DELETE = "Overlay", "Run", "What differs", "Time (s)", " "
_TABLE: dict[str, Any] = {
    "formatters": {**dict.fromkeys((_OVERLAY, _RUN, _DELETE), "html"), _DIFFERS: "textarea"},
    "configuration": {"columns": [{"field": name, "minWidth": 100} for name in (_RUN, _DIFFERS)]},
    "tip": "Click a run to bring it back; tick it to draw it in grey.",
}


class Runs(Tab):
    title = "Runs"

    def lay_out(self) -> Box:
        return Box(self.form.box)

    def controls(self) -> Iterator[Control]:
        shown, records = self.work.shown, self.work.history.records
        if shown and shown.result:
            yield from self._exports(shown)
        else:
            about = "Runs are listed here when they end, and stay when you reload the page."
            yield text("about runs", about, "hint grow")
        spec: dict[str, Any] = {
            "text": "Open a saved run",
            "tip": f"A {saved.SUFFIX} file.",
            "accept": saved.SUFFIX,
        }
        yield self.upload(
            "open", self._open, most=max(self._largest, limits.MAX_UPLOAD_BYTES), **spec
        )
        if records:
            rows = map(self._row, records, differences(records))
            table = pd.DataFrame(rows, [record.number for record in records])[::-1]
            widths = {name: 30 + 6 * len(name) for name in table if name not in (_RUN, _DIFFERS)}
            yield Control(
                Table,
                "runs",
                lambda click: self._click(*click),
                value=table,
                widths=widths | {_TIME: 110},
                style="line",
                **_TABLE,
            )

    def _exports(self, record: Record) -> Iterator[Control]:
        page, rename = self.page, partial(self.work.history.rename, record)
        tip = "The name of the run on display, and of its files."
        yield Control(
            Entry, "name", rename, label="Name", tip=tip, value=record.name, style="medium"
        )
        save = partial(
            page.download, files.file_name(record, saved.SUFFIX), partial(files.to_file, record)
        )
        yield button("save", "Save", save, "down", tip="Scene, recipe, curves and audio.")
        steps = record.outcome.steps
        csv = partial(
            page.download, files.file_name(record, ".csv"), lambda: saved.curves_csv(steps).encode()
        )
        yield button("csv", "Curves (CSV)", csv, "down", tip="One row for each iteration.")
        first = " Save the run first, as its audio is in no other file." * snippets.must_be_saved(
            record
        )
        for name, value, tip in (
            ("link", links.to_query(record.draft.setup), "The settings, and none of your audio."),
            ("Python", snippets.python_code(record), f"Code that repeats this run.{first}"),
            ("command", snippets.command(record), f"A command that repeats this run.{first}"),
        ):
            data = {"data-copy": value, **({"data-link": "yes"} if name == "link" else {})}
            yield button(name, f"Copy {name}", lambda: None, tip=tip, attributes=data)

    def _row(self, record: Record, differing: str) -> dict[str, str]:
        result, title = record.outcome, escape(record.title)
        ticked = " checked" * (record in self.work.runner.overlaid)
        current = ' aria-current="true"' * (record is self.work.shown)
        reused = " (reused)" * any(step.reused for step in result.steps)
        return {
            _OVERLAY: f'<input type="checkbox" aria-label="Overlay {title}"{ticked}>',
            _RUN: f'<button class="title"{current}>{title}</button>',
            _DIFFERS: differing,
            **{
                m.heading: show(getattr(result.scores, name, None), m.unit)
                for name, m in MEASURES.items()
            },
            _TIME: f"{result.seconds:.1f}{reused}",
            _DELETE: f'<button class="cross" aria-label="Delete {title}">✕</button>',
        }

    def _click(self, number: int, column: str) -> None:
        work = self.work
        for record in [each for each in work.history.records if each.number == number]:
            if column == _OVERLAY:
                work.runner.overlay(record, record not in work.runner.overlaid)
            elif column == _DELETE:
                work.delete(record)
            else:
                work.edit(*work.showing(record))

    @property
    def _largest(self) -> int:
        """The bytes that a saved run may unpack to."""
        return int(min(self.work.history.max_bytes / 2, 2**62))

    def _open(self, chosen: list[File]) -> Deed:
        return self.work.showing(files.from_file(chosen[0], self._largest))
