"""Running a cell, and its figures as a row of a table."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from .. import __version__
from ..errors import InputError
from ..io.files import check_file
from ..io.tables import to_csv
from ..metrics import MEASURES, mean
from ..pipeline.cache import StageCache
from ..pipeline.result import Result, Step
from ..separation import compile_kernels, run
from .cells import Cell


def figures() -> dict[str, str]:
    """The heading of each figure in a row, by its name."""
    scores = {name: measure.heading for name, measure in MEASURES.items()}
    first = {"sdr": scores["sdr"], "sdri": "SDR improvement (dB)"}
    return first | scores | {"log_likelihood": "Log-likelihood", "j": "J(D)", "seconds": "Time (s)"}


@dataclass(frozen=True)
class Row:
    """What one cell gave. Each of `figures()` is an attribute, and None if it does not apply.

    Scores are means over the sources. The log-likelihood and J are the last that were reported.
    """

    scene: str
    settings: dict[str, Any]
    key: str  # the cell's
    figures: dict[str, float | None] = field(default_factory=dict)
    error: str = ""
    version: str | None = __version__  # of Unweave, which computed it

    def __getattr__(self, name: str) -> Any:
        if name not in figures():
            raise AttributeError(f"A row has no figure {name!r}.")
        return self.figures.get(name)

    @classmethod
    def of(cls, cell: Cell, result: Result) -> Self:
        scores = result.scores.figures if result.scores else {}
        values = {name: mean(each) for name, each in scores.items()} | {
            "sdri": mean(result.sdr_improvement),
            "log_likelihood": _last(step.log_likelihood for step in result.steps),
            "j": _last(step.j for step in result.steps),
            "seconds": result.seconds,
        }
        return cls(*_identity(cell), {name: values.get(name) for name in figures()})

    @classmethod
    def failed(cls, cell: Cell, error: BaseException) -> Self:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return cls(*_identity(cell), error=f"{kind}{error}")


def follow_cell(cell: Cell, cache: StageCache | None = None) -> Iterator[Step | Row]:
    """A cell's steps, and last its row: for a scheduler that may stop between any two."""
    try:
        scene, recipe, seed = cell.prepare()
        compile_kernels()
        options: dict[str, Any] = {"seed": seed, "references": scene.references, "cache": cache}
        separation = run(
            scene.mixture, scene.rate, cell.n_sources, recipe, sdr_curves=False, **options
        )
        yield from separation
        yield Row.of(cell, separation.result())
    except Exception as error:
        yield Row.failed(cell, error)


def run_cell(cell: Cell, cache: StageCache | None = None) -> Row:
    """Separate and score. A failure becomes the row's `error`.

    A `cache` reuses the stages that cells have in common; `seconds` then leaves them out.
    """
    return next(each for each in follow_cell(cell, cache) if isinstance(each, Row))


def rows_csv(rows: Sequence[Row], settings: Iterable[str] | None = None) -> str:
    """One line per row. The names of the `settings` default to those of the first row."""
    names = list(settings or (rows[0].settings if rows else ()))
    return to_csv([_header(names), *(_fields(row, names) for row in rows)])


def finished_rows(path: str | os.PathLike[str], cells: Sequence[Cell]) -> dict[str, Row]:
    """The rows that an earlier go at these cells completed, by key. Refuses any other file."""
    check_file(path)
    if not Path(path).exists():
        return {}
    by_key = {cell.key: cell for cell in cells}
    try:
        with Path(path).open(newline="", encoding="utf-8-sig") as file:
            reader = csv.DictReader(file, strict=True)
            columns, names = set(reader.fieldnames or ()), cells[0].settings
            if columns and not {"error", "cell", *names} <= columns <= {*_header(names)}:
                raise ValueError("other columns")
            rows = [_parse(line, by_key[line["cell"]]) for line in reader]
    except (ValueError, KeyError, csv.Error):
        raise InputError(
            f"'{path}' holds something other than this sweep, such as other scenes, values or "
            "recipes. Choose another file, or delete it.",
            "out",
        ) from None
    return {row.key: row for row in rows if not row.error}


def _identity(cell: Cell) -> tuple[str, dict[str, Any], str]:
    return cell.scene_name, dict(cell.settings), cell.key


def _last(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(known[-1]) if known else None


def _header(names: Iterable[str]) -> list[str]:
    return ["scene", *names, *figures(), "error", "cell", "version"]


def _fields(row: Row, names: list[str]) -> list[object]:
    values = (getattr(row, figure) for figure in figures())
    settings = (row.settings[name] for name in names)
    return [row.scene, *settings, *values, row.error, row.key, row.version]


def _parse(line: dict[str, str], cell: Cell) -> Row:
    """A file from before a measure was added lacks its column."""
    values = {name: float(line[name]) if line.get(name) else None for name in figures()}
    return Row(*_identity(cell), values, line["error"], line.get("version") or None)
