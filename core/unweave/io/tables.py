"""CSV that spreadsheets show as it is: numbers as numbers, and text as text."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from ..pipeline.result import Step

_CURVES = ("step", "stage", "stage_number", "iteration", "seconds", "log_likelihood", "j")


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


def _field(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, tuple):  # braces keep {2,4} from being read as a decimal number
        return f"{{{','.join(map(str, value))}}}"
    if isinstance(value, str):
        text = value.encode(errors="replace").decode()  # file names need not be valid Unicode
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return str(value)
