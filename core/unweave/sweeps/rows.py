"""A cell's figures as a row of a table, and such tables as CSV files."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from .. import __version__
from ..errors import InputError
from ..io.files import check_file
from ..io.tables import to_csv
from ..metrics import MEASURES, Measure, mean
from ..pipeline.result import Result
from ..settings import is_setting, parse_value
from .cells import OTHERS, Cell


def figures() -> dict[str, str]:
    """The heading of each figure in a row, by its name."""
    scores = {name: measure.heading for name, measure in measures().items()}
    return scores | {"log_likelihood": "Log-likelihood", "j": "J(D)", "seconds": "Time (s)"}


def measures() -> dict[str, Measure]:
    """The figures by which recipes can be compared. Higher is better in all."""
    sdr = MEASURES["sdr"]
    return {"sdr": sdr, "sdri": sdr._replace(title="SDR improvement")} | MEASURES


def check_measure(name: str) -> Measure:
    if name not in measures():
        raise InputError(
            f"There is no measure {name!r:.40}. Use one of: {', '.join(measures())}.", "measure"
        )
    return measures()[name]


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


def rows_csv(rows: Sequence[Row], settings: Iterable[str] | None = None) -> str:
    """One line per row. The names of the `settings` default to those of the first row."""
    names = list(settings or (rows[0].settings if rows else ()))
    return to_csv([_header(names), *(_fields(row, names) for row in rows)])


def rows_in(path: str | os.PathLike[str]) -> list[Row]:
    """Of a CSV file that a sweep wrote, without the notes and totals that someone has added."""
    try:
        columns, lines = _read(path)
        settings = columns[columns.index("scene") : columns.index("sdr")] if columns else ()
        names = [n for n in _others(columns) if n in settings or is_setting(n) or n in OTHERS]
        return [_parse(line, names) for line in lines if line["cell"]]
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(
            f"'{path}' cannot be read as a sweep's table: {error}. Choose a file that one wrote.",
            "file",
        ) from None


def finished_rows(path: str | os.PathLike[str], cells: Sequence[Cell]) -> dict[str, Row]:
    """The rows that an earlier go at these cells completed, by key. Refuses any other file."""
    check_file(path)
    if not Path(path).exists():
        return {}
    by_key = {cell.key: cell for cell in cells}
    with suppress(ValueError, KeyError, csv.Error):
        columns, lines = _read(path)
        if not columns or {*_others(columns)} == {*cells[0].settings}:
            rows = (_parse(line, []) for line in lines)
            done = ((by_key[row.key], row) for row in rows if not row.error)
            return {
                c.key: replace(r, scene=c.scene_name, settings=dict(c.settings)) for c, r in done
            }
    raise InputError(
        f"'{path}' holds something other than this sweep, such as other scenes, values or "
        "recipes. Choose another file, or delete it.",
        "out",
    )


def _read(path: str | os.PathLike[str]) -> tuple[list[str], list[dict[str, str]]]:
    """The columns, unless the file is empty, and the lines.

    A spreadsheet may have saved it with semicolons and decimal commas, or with empty rows.
    """
    text = Path(path).read_text("utf-8-sig")
    mark = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True, strict=True)
    header, *rows = [row for row in reader if "".join(row).strip()] or [[]]
    columns = [name.strip() for name in header]
    if text and not {"scene", "error", "cell", "sdr"} <= set(columns):
        raise ValueError("its first line lacks one of the columns scene, sdr, error and cell")
    if any(len(row) != len(columns) for row in rows):
        raise ValueError("a row is cut off or too long")
    return columns, [dict(zip(columns, row, strict=True)) for row in rows]


def _others(columns: list[str]) -> list[str]:
    return [name for name in columns if name not in _header(())]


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


def _parse(line: dict[str, str], names: list[str]) -> Row:
    """A file from before a measure was added lacks its column."""
    numbers = {name: line.get(name, "").replace(",", ".") for name in figures()}
    values = {name: float(text) if text else None for name, text in numbers.items()}
    settings = {name: _setting(name, line[name]) for name in names}
    version = line.get("version") or None
    return Row(line["scene"], settings, line["cell"], values, line["error"], version)


def _setting(name: str, text: str) -> Any:
    if name == "recipe":
        return text
    return parse_value(text if text.startswith("{") else text.replace(",", ".") or "none")
