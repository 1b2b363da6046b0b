"""The finished runs: what differs between them, their scores, and ways to take one away."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from unweave import saved
from unweave.errors import InputError
from unweave.metrics import MEASURES, show

from .. import links, reopening
from ..components.controls import Control, button, text
from ..differences import differences
from ..takes import File
from ..visitors import MAX_RUNS, Record
from .base import Tab


class Runs(Tab):
    title = "Runs"
    watches = ("records", "overlaid", "shown")

    def controls(self) -> Iterator[Control]:
        session, records = self.session, self.session.records
        if session.shown:
            yield from self._exports(session.shown)
        else:
            yield text("about", "Finished runs are listed here, and stay when you reload the page.")
        yield Control(
            "upload",
            "open",
            receive=self._open,
            text="Open a saved run",
            tip=f"A {saved.SUFFIX} file.",
            accept=saved.SUFFIX,
        )
        if records:
            rows = [self._row(*pair) for pair in zip(records, differences(records), strict=True)]
            yield Control(
                "table",
                "runs",
                lambda click: self._click(*click),
                tip="Click a run to bring it back; tick it to draw it in grey.",
                style="runs",
                tick="Overlay",
                columns=[
                    "Run",
                    "What differs",
                    *(m.heading for m in MEASURES.values()),
                    "Time (s)",
                ],
                rows=rows[::-1],
            )
        if dropped := session.visitor.dropped:
            why = f"The server keeps {MAX_RUNS} at most, and fewer if they are large"
            yield text(
                "dropped", f"Your oldest {dropped} runs are gone. {why}: save those you need."
            )

    def _exports(self, record: Record) -> Iterator[Control]:
        rename, tip = partial(self._rename, record), "The name of the run that is shown."
        yield Control("entry", "name", rename, label="Name", tip=tip, value=record.name)
        stem = f"run_{record.number}"
        save = partial(self._download, stem + saved.SUFFIX, lambda: reopening.to_file(record))
        yield button("save", "Save", save, icon="down", tip="Scene, recipe, curves and audio.")
        csv = partial(
            self._download, f"{stem}.csv", lambda: saved.curves_csv(record.result.steps).encode()
        )
        yield button("csv", "Curves (CSV)", csv, icon="down", tip="One row for each iteration.")
        for name, value, tip in (
            (
                "link",
                links.to_query(record.setup),
                "It holds the settings, and none of your audio.",
            ),
            ("Python", links.python_code(record), "Code that repeats this run."),
            ("command", links.command(record), "The player downloads the mixture.wav it may need."),
        ):
            yield Control(
                "copy", name, text=f"Copy {name}", value=value, tip=tip, link=name == "link"
            )

    def _row(self, record: Record, differing: str) -> dict[str, Any]:
        result = record.result
        scores = [show(getattr(result.scores, name, None), m.unit) for name, m in MEASURES.items()]
        reused = " (reused)" * any(step.reused for step in result.steps)
        return {
            "key": record.number,
            "cells": [
                record.title,
                differing,
                *scores,
                f"{result.seconds:.1f}{reused}",
            ],
            "ticked": record in self.session.overlaid,
            "chosen": record is self.session.shown,
        }

    def _click(self, action: str, number: int) -> None:
        session = self.session
        record = next((each for each in session.records if each.number == number), None)
        if not record:
            raise InputError("That run is no longer there.")
        if action == "open":
            session.show(record)
        elif action == "remove":
            session.discard(record)
        else:
            session.overlay(record, action == "tick")

    def _rename(self, record: Record, name: object) -> None:
        record.name = str(name)[:80]
        self.session.param.trigger("shown")

    def _download(self, name: str, make: Any) -> None:
        self.session.errand(name, make, partial(self.form.download, name), "save")

    def _open(self, files: list[File]) -> None:
        self.session.errand("open", partial(reopening.from_file, files[0][1]), self._show, "open")

    def _show(self, record: Record) -> None:
        self.session.keep(record)
        self.session.show(record)
