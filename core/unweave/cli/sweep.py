"""`unweave sweep`"""

from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from .. import limits
from ..errors import InputError, check_whole_number
from ..scenes import Room
from ..settings import parse_value
from ..sweeps import plan_cells, run_cells
from . import report
from .choices import recipe_of, settings_of


def main(options: Namespace) -> int:
    scenes = [*options.folders, *_rooms(options)]
    choices = {"settings": settings_of(options), "seed": options.seed, "n_sources": options.sources}
    cells = plan_cells(scenes, _grid(options.vary), recipe_of(options.recipe), **choices)
    with _executor(options.scheduler) as executor:
        rows = run_cells(cells, options.out, executor, not options.quiet, report.tell_compiling)
    failed = [row for row in rows if row.error]
    report.tell(f"Wrote {len(rows)} rows to '{options.out}'.")
    if failed:
        report.tell(
            f"{len(failed)} of them failed; the same command tries those again. The first is "
            f"'{failed[0].scene}' with {failed[0].settings}: {failed[0].error}"
        )
    return int(bool(failed))


def _rooms(options: Namespace) -> list[Room]:
    count = int(not options.folders) if options.rooms is None else options.rooms
    check_whole_number(count, 0, limits.MAX_SWEEP_CELLS, "The number of rooms", "rooms")
    return [Room.around(options.talkers, options.microphones, seed=seed) for seed in range(count)]


def _grid(varied: list[list[str]]) -> dict[str, list[Any]]:
    grid = {name: list(map(parse_value, values)) for name, *values in varied}
    if len(grid) < len(varied):
        raise InputError("A setting is varied twice. Put all its values after one --vary.")
    return grid


@contextmanager
def _executor(scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
        from distributed.comm import resolve_address

        resolve_address(scheduler)  # the client takes minutes to give up on a malformed one
        client = Client(scheduler, timeout=10, set_as_default=False)
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Unweave with its extra 'dask'.") from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"The Dask scheduler cannot be reached: {error}. Check its address."
        ) from None
    with client:
        yield client.get_executor()
