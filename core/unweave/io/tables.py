"""Tables as text, HTML, LaTeX, and CSV that spreadsheets show as it is. Text stays text in all."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from ..pipeline.result import Step
from ..wording import as_text, words

_CURVES = ("step", "stage", "stage_number", "iteration", "seconds", "log_likelihood", "j")
_LATEX = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"μ": r"$\mu$", "β": r"$\beta$", "×": r"$\times$", "*": "{*}", "\n": " ", "\r": " "}
)


class Column(NamedTuple):
    heading: str
    layout: str = ""  # of its numbers, such as "+.2f"; a column of text has none


@dataclass(frozen=True)
class Table:
    """Print it, or display it in a notebook. Only its CSV keeps every digit."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]

    @property
    def headings(self) -> list[str]:
        return [as_text(column.heading) for column in self.columns]

    def with_column(self, index: int, heading: str, texts: Sequence[str]) -> "Table":
        rows = [
            [*row[:index], text, *row[index:]] for row, text in zip(self.rows, texts, strict=True)
        ]
        return Table([*self.columns[:index], Column(heading), *self.columns[index:]], rows)

    def shown(self) -> list[list[str]]:
        """The rows as people read them."""
        return [list(map(_shown, row, self.columns)) for row in self.rows]

    def __str__(self) -> str:
        lines = [self.headings, *self.shown()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        sides = [">" if column.layout else "<" for column in self.columns]
        layout = "  ".join(f"{{:{side}{n}}}" for side, n in zip(sides, widths, strict=True))
        return "\n".join(layout.format(*line).rstrip() for line in lines)

    def csv(self) -> str:
        return to_csv([self.headings, *self.rows])

    def latex(self) -> str:
        """A `tabular`, for a document that uses the package booktabs."""

        def cell(text: str, column: Column) -> str:
            return f"${text}$" if column.layout and text[-1:].isdigit() else text.translate(_LATEX)

        sides = "".join("r" if column.layout else "l" for column in self.columns)
        head = " & ".join(heading.translate(_LATEX) for heading in self.headings) + r" \\"
        body = [" & ".join(map(cell, row, self.columns)) + r" \\" for row in self.shown()]
        lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])

    def html(self) -> str:
        def line(tag: str, texts: list[str]) -> str:
            cells = (
                f'<{tag} align="{"right" if column.layout else "left"}">{escape(text)}</{tag}>'
                for text, column in zip(texts, self.columns, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(line("td", row) for row in self.shown())
        return f"<table><thead>{line('th', self.headings)}</thead><tbody>{body}</tbody></table>"

    _repr_html_ = html


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    """None and NaN become empty fields. Floats keep every digit."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_field, row) for row in rows)
    return text.getvalue()


def curves_csv(steps: Sequence[Step]) -> str:
    """One row per step, with its log-likelihood, J and each source's SDR."""
    sources = max((len(step.sdr) for step in steps if step.sdr is not None), default=0)
    header = (*_CURVES, *(f"sdr_{n + 1}" for n in range(sources)))
    return to_csv([header, *(_curve_row(step, sources) for step in steps)])


def _curve_row(step: Step, sources: int) -> tuple[object, ...]:
    place = (step.index, step.stage, step.stage_index + 1, step.iteration, step.seconds)
    sdr = [] if step.sdr is None else step.sdr.tolist()
    return (*place, step.log_likelihood, step.j, *sdr, *[None] * (sources - len(sdr)))


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _shown(value: Any, column: Column) -> str:
    if not column.layout or isinstance(value, str):
        return as_text(words(value))
    return "n/a" if _is_missing(value) else format(value, column.layout.replace(".", "z."))


def _field(value: object) -> str:
    if _is_missing(value):
        return ""
    if isinstance(value, tuple):  # braces keep {2,4} from being read as a decimal number
        return f"{{{','.join(map(str, value))}}}"
    if isinstance(value, str):
        text = as_text(value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return str(value)
