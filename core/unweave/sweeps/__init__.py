"""One or two settings over a grid, and over several scenes. See docs/sweeps.md.

`sweep` does it all. `plan_cells`, `run_cell` and `rows_csv` are its parts, for other schedulers.
"""

from .cells import Cell, SceneSource, plan_cells, sweepable
from .driver import run_cells, sweep
from .rows import Row, figures, follow_cell, rows_csv, run_cell

__all__ = [
    "Cell",
    "Row",
    "SceneSource",
    "figures",
    "follow_cell",
    "plan_cells",
    "rows_csv",
    "run_cell",
    "run_cells",
    "sweep",
    "sweepable",
]
