"""What `sweep` and `tune` have in common: their scenes, their cells and where those run."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from ..errors import InputError
from ..scenes import Room, load_clips, measured_scenes, varied_rooms
from ..scenes.sets import Sifted
from ..sweeps import Cell, plan_cells
from ..sweeps.cells import Grid
from .choices import recipe_of, settings_of

_MEASURED = 8  # scenes, unless their number is given


def cells_of(
    options: Namespace, grid: Grid, usual: int, rooms: Sequence[Room] = ()
) -> Sifted[Cell]:
    """Without any scene there are `usual` simulated rooms. `rooms` replace those."""
    clips, skipped = load_clips(options.clips) if options.clips else ({}, [])
    count = options.rooms
    made: Sequence[Any]
    if options.responses:
        like = {name: value for name, value in _fields(options).items() if name != "diffuse"}
        made = measured_scenes(
            options.responses, clips, _MEASURED if count is None else count, **like
        )
        skipped += made.skipped
    else:
        count = usual * (not options.folders) if count is None else count
        made = rooms or varied_rooms(Room.around(**_fields(options)), count, clips)
        if not made and (clips or _fields(options).keys() > {"talkers", "microphones"}):
            raise InputError(
                "Some options are for simulated rooms, and there are none. Add --rooms N."
            )
    choices = {"settings": settings_of(options), "seed": options.seed, "n_sources": options.sources}
    scenes = Sifted([*options.folders, *made], skipped)
    return plan_cells(scenes, grid, recipe_of(options.recipe), clips=clips, **choices)


def _fields(options: Namespace) -> dict[str, Any]:
    if options.diffuse and options.snr is None:
        raise InputError("--diffuse needs the level of the noise. Add --snr DB.")
    given = {"talkers": options.talkers, "microphones": options.microphones, "snr_db": options.snr}
    given |= {"seconds": options.duration, "diffuse": options.diffuse, "turns": options.turns}
    return {
        name: value for name, value in given.items() if value is not None and value is not False
    }


@contextmanager
def executor_for(scheduler: str | None) -> Iterator[tuple[Executor | None, int]]:
    """With how many cells it runs at a time."""
    if scheduler is None:
        yield None, 1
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
        yield client.get_executor(), sum(client.nthreads().values()) or 1
