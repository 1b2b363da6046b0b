"""The runs that have ended: what differs between them, their scores, and ways to take one away."""

from collections.abc import Iterator, Sequence
from functools import partial
from html import escape
from typing import Any

import pandas as pd

from unweave import limits, paper, saved
from unweave.io.tables import Table as Figures
from unweave.scoring import runs_table

from ..components.form import Control, button, text
from ..components.widgets import Box, Entry, Table
from ..sharing import files, links, snippets
from ..sharing.differences import differences
from ..state.editor import Deed
from ..state.history import Record
from ..state.material import File
from ..state.takes import Draft
from .base import AUDIO_FILES, Tab

_OVERLAY, _RUN, _DIFFERS, _TIME, _DELETE = "Overlay", "Run", "What differs", "Time (s)", " "
_TABLE: dict[str, Any] = {
    "formatters": {**dict.fromkeys((_OVERLAY, _RUN, _DELETE), "html"), _DIFFERS: "textarea"},
    "configuration": {
        "columns": [
            {"field": n, "minWidth": 100, "widthGrow": w} for n, w in ((_RUN, 2), (_DIFFERS, 5))
        ]
    },
    "tip": "Click a run to bring it back; tick it to draw it in grey.",
}


class Runs(Tab):
    title = "Runs"

    def lay_out(self) -> Box:
        return Box(self.form.box, self.more.box, css_classes=["tab"])

    def controls(self) -> Iterator[Control]:
        shown = self.work.shown
        if shown and shown.result:
            yield from self._exports(shown)
        else:
            about = "Runs are listed here when they end, and stay when you reload the page."
            yield text("about runs", about, "hint grow")

    def more_controls(self) -> Iterator[Control]:
        records, draft = self.work.history.records, self.work.draft
        if records:
            table = _figures(records)
            rows = map(
                self._row,
                records,
                (dict(zip(table.headings, row, strict=True)) for row in table.shown()),
            )
            frame = pd.DataFrame(rows, [record.number for record in records])[::-1]
            widths = {name: 30 + 6 * len(name) for name in frame if name not in (_RUN, _DIFFERS)}
            look = {"value": frame, "widths": widths | {_TIME: 110}, "style": "line", **_TABLE}
            yield Control(Table, "runs", lambda click: self._click(*click), **look)
            yield from self.table_buttons("runs", lambda: table)
        largest = self.work.history.largest_file
        spec: dict[str, Any] = {"tip": f"A {saved.SUFFIX} file.", "accept": saved.SUFFIX}
        most = max(largest, limits.MAX_UPLOAD_BYTES)
        yield self.upload(
            "open", partial(self._open, largest), most=most, text="Open a saved run", **spec
        )
        tip = "Another program's sources for this scene, a file each. They become a run."
        spec = {"text": "Score other results", "tip": tip, "visible": bool(draft.take)}
        yield self.upload("estimates", partial(self._import, draft), **spec, **AUDIO_FILES)

    def _exports(self, record: Record) -> Iterator[Control]:
        page, rename, result = self.page, partial(self.work.history.rename, record), record.outcome

        def download(ending: str, make: Any) -> Any:
            return partial(page.download, files.file_name(record, ending), make)

        tip = "The name of the run on display, and of its files."
        yield Control(
            Entry, "name", rename, label="Name", tip=tip, value=record.name, style="medium"
        )
        save = download(saved.SUFFIX, partial(files.to_file, record))
        yield button("save", "Save", save, "down", tip="Scene, recipe, curves and audio.")
        ticked = [record, *(other for other in self.work.runner.overlaid if other is not record)]
        tip = "One page that needs no server, with this run and the ticked ones to see and hear."
        yield button(
            "handout",
            "Handout",
            download(".html", partial(files.to_handout, ticked)),
            "down",
            tip=tip,
        )
        csv = download(".csv", lambda: saved.curves_csv(result.steps).encode())
        yield button("csv", "Curves", csv, "down", tip="As CSV, with one row for each iteration.")
        tip = "Its scores as CSV and LaTeX, its plots as SVG with their data, and the methods."
        everything = partial(
            page.download_all, files.file_name(record, ""), partial(paper.run_files, result)
        )
        yield button("paper", "For a paper", everything, "down", tip=tip)
        tip = "A short paragraph with the version and references."
        yield self.copier("methods", paper.methods(result), tip)
        if record.imported:
            return
        first = " Save the run first, as its audio is in no other file." * snippets.must_be_saved(
            record
        )
        tip = "The settings, and none of your audio."
        yield self.copier("link", links.to_query(record.draft.setup), tip)
        yield self.copier(
            "Python", snippets.python_code(record), f"Code that repeats this run.{first}"
        )
        yield self.copier(
            "command", snippets.command(record), f"A command that repeats this run.{first}"
        )

    def _row(self, record: Record, shown: dict[str, str]) -> dict[str, str]:
        title = escape(record.title)
        ticked = " checked" * (record in self.work.runner.overlaid)
        current = ' aria-current="true"' * (record is self.work.shown)
        return {
            _OVERLAY: f'<input type="checkbox" aria-label="Overlay {title}"{ticked}>',
            **{name: words for name, words in shown.items() if name != "Reused"},
            _RUN: f'<button class="title"{current}>{title}</button>',
            _TIME: shown[_TIME] + " (reused)" * bool(shown["Reused"]),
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

    def _open(self, max_bytes: int, chosen: list[File]) -> Deed:
        return self.work.showing(files.from_file(chosen[0], max_bytes))

    def _import(self, draft: Draft, chosen: list[File]) -> Deed:
        self.work.runner.check_memory(draft.ready, len(chosen))
        return self.work.showing(files.from_estimates(draft, chosen))


def _figures(records: Sequence[Record]) -> Figures:
    table = runs_table([each.title for each in records], [each.outcome for each in records])
    reused = ["some stages" * any(step.reused for step in each.steps) for each in records]
    return table.with_column(len(table.columns), "Reused", reused).with_column(
        1, _DIFFERS, differences(records)
    )
