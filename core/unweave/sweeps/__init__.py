"""Settings over a grid and over several scenes, and which of them wins. See docs/sweeps.md.

`sweep` does it all. `plan_cells`, `run_cell` and `Rows` are its parts, for other schedulers.
"""

from .bench import follow_cell, run_cell
from .cells import Cell, plan_cells, sweepable
from .driver import Rows, read_rows, run_cells, sweep
from .rows import Row, figures, rows_csv
from .subjects import SceneSource
from .summary import Summary

__all__ = [
    "Cell",
    "Row",
    "Rows",
    "SceneSource",
    "Summary",
    "figures",
    "follow_cell",
    "plan_cells",
    "read_rows",
    "rows_csv",
    "run_cell",
    "run_cells",
    "sweep",
    "sweepable",
]
