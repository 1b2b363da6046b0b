"""`unweave sweep`"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..scenes import Room
from ..scenes.sets import Sifted
from ..settings import parse_value
from ..sweeps import Cell, Row, Summary, run_cells
from ..sweeps.rows import finished_rows
from ..wording import label
from . import printing
from .outputs import for_paper
from .sets import cells_of, executor_for


def main(options: Namespace) -> int:
    extras = [options.best] * bool(options.best)
    outputs = for_paper(
        options.paper, extras, [options.out, Path(options.recipe)], options.overwrite
    )
    cells = _plan(options, _grid(options.vary))
    asked = options.measure, {name: _value(name, text) for name, text in options.baseline}
    Summary([Row(cell.scene_name, cell.settings, cell.key) for cell in cells], cells, *asked)
    for sentence in cells.skipped:
        printing.tell(sentence)
    with executor_for(options.scheduler) as (executor, _):
        rows = run_cells(cells, options.out, executor, not options.quiet, printing.tell_compiling)
    summary = rows.summary(*asked)
    print(summary)
    texts = outputs.placed(summary.files)
    if options.best and summary.winner:
        texts[options.best] = summary.winner.to_json()
    elif options.best:
        printing.tell(f"There is no winner, so '{options.best}' is not written.")
    outputs.write_texts(texts)
    printing.tell(f"Wrote {len(rows)} rows to '{options.out}'.")
    if failed := [row for row in rows if row.error]:
        printing.tell(
            f"{len(failed)} of them failed; the same command tries those again. The first is "
            f"'{failed[0].scene}' with {label(failed[0].settings) or 'the recipe'}: "
            f"{failed[0].error}"
        )
    return int(bool(failed))


def _plan(options: Namespace, grid: dict[str, list[Any]]) -> Sifted[Cell]:
    """Up to version 0.2, --rooms differed only in their speech. Such a table goes on with those."""
    cells = cells_of(options, grid, 1)
    try:
        finished_rows(options.out, cells)
    except InputError:
        seeds = range(options.rooms or 0)
        rooms = [Room.around(options.talkers, options.microphones, seed=seed) for seed in seeds]
        if (
            options.clips
            or options.diffuse
            or options.turns
            or options.duration
            or options.snr is not None
        ):
            raise
        finished_rows(options.out, cells := cells_of(options, grid, 1, rooms))
        printing.tell(f"The rooms of '{options.out}' have everyone in one place, and keep that.")
    return cells


def _grid(varied: list[list[str]]) -> dict[str, list[Any]]:
    grid = {name: [_value(name, text) for text in texts] for name, *texts in varied}
    if len(grid) < len(varied):
        raise InputError("A setting is varied twice. Put all its values after one --vary.")
    return grid


def _value(name: str, text: str) -> Any:
    return text if name == "recipe" else parse_value(text)
