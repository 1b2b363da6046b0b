"""Running all cells of a sweep, here or on an executor, and keeping those that finish."""

import warnings
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from itertools import islice
from typing import Any

from tqdm import tqdm

from ..io.files import FilePath, replacing
from ..pipeline.cache import StageCache
from ..scenes.sets import Sifted
from ..separation import compile_kernels
from ..settings import Choice
from .bench import CACHE_BYTES, families, run_cell, run_family
from .cells import Cell, Grid, plan_cells
from .rows import Row, finished_rows, rows_csv, rows_in
from .subjects import Scenes
from .summary import Summary

_IN_FLIGHT = 512  # tasks handed to an executor at a time, since each may carry its scene's audio


class Rows(Sifted[Row]):
    """A list of rows. `skipped` names the scenes that could not be used."""

    def __init__(self, rows: Iterable[Row] = (), cells: Sequence[Cell] = ()) -> None:
        super().__init__(rows, getattr(cells, "skipped", ()))
        self._cells = cells

    def summary(self, measure: str = "sdr", baseline: Mapping[str, Any] | None = None) -> Summary:
        """Which values win, by how much, and whether that is more than chance."""
        return Summary(self, self._cells, measure, baseline)


def sweep(
    scenes: Scenes,
    grid: Grid,
    recipe: Choice = "default",
    *,
    out: FilePath | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    **options: Any,
) -> Rows:
    """Separate every scene with every combination of the `grid`'s values, and score it.

    A scene is a `Scene` or a `Room`; a folder or a zip gives all that it holds. `grid` maps
    settings to their values, and "recipe" to whole recipes. The CSV file `out` is updated as cells
    finish, and a second call runs only the cells that are missing from it or failed. Without an
    `executor`, cells run here in turn, each on all cores. The options are `lags`, `seed`, other
    `settings` for all cells, `n_sources` (by default one per reference, or else "count") and a
    room's `clips`.

    >>> rows = sweep(varied_rooms(Room.around(), 8), {"lags": [(2,), (2, 4)]}, "em-mu")
    >>> print(rows.summary())
    >>> rows.summary().winner  # a Recipe, unless the difference may be chance
    """
    cells = plan_cells(scenes, grid, recipe, **options)
    warn_of(cells.skipped)
    return run_cells(cells, out, executor, progress)


def read_rows(path: FilePath) -> Rows:
    """A sweep's CSV file, of any release. It holds no recipes, so its summary names none."""
    return Rows(rows_in(path))


def warn_of(skipped: Iterable[str]) -> None:
    for sentence in skipped:
        warnings.warn(sentence, stacklevel=3)


def run_cells(
    cells: list[Cell],
    out: FilePath | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    on_compile: Callable[[], object] | None = None,
) -> Rows:
    """The part of `sweep` that follows `plan_cells`. `on_compile` is as for `compile_kernels`."""
    done = {} if out is None else finished_rows(out, cells)
    waiting = [cell for cell in cells if cell.key not in done]
    rows = _keep(cells, done, out)  # a file that cannot be written is found before any work
    if waiting and executor is None:
        compile_kernels(on_compile)
    batches = as_they_finish(waiting, executor, StageCache(CACHE_BYTES))
    bar = tqdm(total=len(cells), initial=len(done), unit="cell", disable=not progress)
    with bar, closing(batches):
        for batch in batches:
            done |= {row.key: row for row in batch}
            rows = _keep(cells, done, out)
            bar.set_postfix(failed=sum(bool(row.error) for row in rows), refresh=False)
            bar.update(len(batch))
    return Rows(rows, cells)


def as_they_finish(
    cells: Sequence[Cell], executor: Executor | None, cache: StageCache
) -> Generator[list[Row], None, None]:
    """The rows of these cells in any order. The `cache` serves those that run here."""
    waiting = iter(families(cells))
    if executor is None:
        yield from ([run_cell(cell, cache)] for family in waiting for cell in family)
        return
    running: dict[Future[list[Row]], list[Cell]] = {}
    try:
        while True:
            for family in islice(waiting, _IN_FLIGHT - len(running)):
                running[executor.submit(run_family, family)] = family
            if not running:
                return
            finished, _ = wait(running, return_when=FIRST_COMPLETED)
            yield [row for future in finished for row in _collect(future, running.pop(future))]
    finally:
        for future in running:
            future.cancel()


def _keep(cells: list[Cell], done: dict[str, Row], out: FilePath | None) -> list[Row]:
    """The rows so far in the order of the cells, which also replace the file's."""
    rows = [done[cell.key] for cell in cells if cell.key in done]
    if out is not None:
        with replacing(out) as file:
            file.write(rows_csv(rows, cells[0].settings).encode())
    return rows


def _collect(future: Future[list[Row]], family: list[Cell]) -> list[Row]:
    try:
        return future.result()
    except Exception as error:  # the worker died, or the cells never reached it
        return [Row.failed(cell, error) for cell in family]
