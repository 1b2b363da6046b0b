"""Running all cells of a sweep, here or on an executor, and keeping those that finish."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from itertools import islice
from typing import Any

from tqdm import tqdm

from ..io.files import FilePath, replacing
from ..separation import compile_kernels
from ..settings import Choice
from .cells import Cell, Grid, SceneSource, plan_cells
from .rows import Row, finished_rows, rows_csv, run_cell

_IN_FLIGHT = 512  # cells handed to an executor at a time, since each may carry its scene's audio


def sweep(
    scenes: SceneSource | Iterable[SceneSource],
    grid: Grid,
    recipe: Choice = "default",
    *,
    out: FilePath | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    **options: Any,
) -> list[Row]:
    """Separate every scene with every combination of the `grid`'s values, and score it.

    A scene is a `Scene`, a `Room` or a folder. `grid` maps one or two settings to their values.
    The CSV file `out` is updated as cells finish, and a second call runs only the cells that are
    missing from it or failed. Without an `executor`, cells run here in turn, each on all cores.
    The options are `lags`, `seed`, other `settings` for all cells, `n_sources` (by default one per
    reference, or else counted) and a room's `clips`.

    >>> rows = sweep(Room.around(), {"rt60": [0.2, 0.4], "lags": [(2,), (2, 4)]}, out="lags.csv")
    >>> max(rows, key=lambda row: row.sdr).settings
    """
    return run_cells(plan_cells(scenes, grid, recipe, **options), out, executor, progress)


def run_cells(
    cells: list[Cell],
    out: FilePath | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    on_compile: Callable[[], object] | None = None,
) -> list[Row]:
    """The part of `sweep` that follows `plan_cells`. `on_compile` is as for `compile_kernels`."""
    done = {} if out is None else finished_rows(out, cells)
    waiting = [cell for cell in cells if cell.key not in done]
    rows = _keep(cells, done, out)  # a file that cannot be written is found before any work
    if waiting and executor is None:
        compile_kernels(on_compile)
    batches = _run_here(waiting) if executor is None else _run_on(executor, waiting)
    bar = tqdm(total=len(cells), initial=len(done), unit="cell", disable=not progress)
    with bar, closing(batches):
        for batch in batches:
            done |= {row.key: row for row in batch}
            rows = _keep(cells, done, out)
            bar.set_postfix(failed=sum(bool(row.error) for row in rows), refresh=False)
            bar.update(len(batch))
    return rows


def _keep(cells: list[Cell], done: dict[str, Row], out: FilePath | None) -> list[Row]:
    """The rows so far in the order of the cells, which also replace the file's."""
    rows = [done[cell.key] for cell in cells if cell.key in done]
    if out is not None:
        with replacing(out) as file:
            file.write(rows_csv(rows, cells[0].settings).encode())
    return rows


def _run_here(cells: list[Cell]) -> Generator[list[Row], None, None]:
    return ([run_cell(cell)] for cell in cells)


def _run_on(executor: Executor, cells: list[Cell]) -> Generator[list[Row], None, None]:
    waiting = iter(cells)
    running: dict[Future[Row], Cell] = {}
    try:
        while True:
            for cell in islice(waiting, _IN_FLIGHT - len(running)):
                running[executor.submit(run_cell, cell)] = cell
            if not running:
                return
            finished, _ = wait(running, return_when=FIRST_COMPLETED)
            yield [_collect(future, running.pop(future)) for future in finished]
    finally:
        for future in running:
            future.cancel()


def _collect(future: Future[Row], cell: Cell) -> Row:
    try:
        return future.result()
    except Exception as error:  # the worker died, or the cell never reached it
        return Row.failed(cell, error)
