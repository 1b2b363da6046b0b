"""Running a cell, and its figures as a row of a table."""

import csv
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..cache import StageCache
from ..errors import InputError
from ..files import check_file
from ..results import Result
from ..runs import compile_kernels, separate
from ..tables import to_csv
from .cells import Cell

FIGURES = ("sdr", "sdri", "sir", "sar", "log_likelihood", "j", "seconds")


@dataclass(frozen=True)
class Row:
    """What one cell gave. A figure that does not apply is None, as are all of a failed cell."""

    scene: str
    settings: dict[str, Any]
    key: str  # the cell's
    sdr: float | None = None  # this and the next three in dB, as means over the sources
    sdri: float | None = None
    sir: float | None = None
    sar: float | None = None
    log_likelihood: float | None = None  # the last that a stage reported
    j: float | None = None  # likewise
    seconds: float | None = None
    error: str = ""

    @classmethod
    def of(cls, cell: Cell, result: Result) -> Self:
        scores = result.scores
        return cls(
            *_identity(cell),
            sdr=_mean(scores.sdr if scores else None),
            sdri=_mean(result.sdr_improvement),
            sir=_mean(scores.sir if scores else None),
            sar=_mean(scores.sar if scores else None),
            log_likelihood=_last(step.log_likelihood for step in result.steps),
            j=_last(step.j for step in result.steps),
            seconds=result.seconds,
        )

    @classmethod
    def failed(cls, cell: Cell, error: BaseException) -> Self:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return cls(*_identity(cell), error=f"{kind}{error}")


def run_cell(cell: Cell, cache: StageCache | None = None) -> Row:
    """Separate and score. A failure becomes the row's `error`.

    A `cache` reuses the stages that cells have in common; `seconds` then leaves them out.
    """
    try:
        scene, recipe, seed = cell.prepare()
        compile_kernels()
        options = {"seed": seed, "references": scene.references, "cache": cache}
        return Row.of(cell, separate(scene.mixture, scene.rate, cell.n_sources, recipe, **options))
    except Exception as error:
        return Row.failed(cell, error)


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
            if reader.fieldnames not in (None, _header(cells[0].settings)):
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


def _mean(values: np.ndarray | None) -> float | None:
    return None if values is None or np.isnan(values).all() else float(np.nanmean(values))


def _last(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(known[-1]) if known else None


def _header(names: Iterable[str]) -> list[str]:
    return ["scene", *names, *FIGURES, "error", "cell"]


def _fields(row: Row, names: list[str]) -> list[object]:
    figures = (getattr(row, figure) for figure in FIGURES)
    return [row.scene, *(row.settings[name] for name in names), *figures, row.error, row.key]


def _parse(line: dict[str, str], cell: Cell) -> Row:
    figures = {name: float(line[name]) if line[name] else None for name in FIGURES}
    return Row(cell.scene_name, dict(cell.settings), cell.key, **figures, error=line["error"])
