"""One or two settings over a grid, and over several scenes. See docs/sweeps.md.

`sweep` does it all. `plan_cells`, `run_cell` and `rows_csv` are its parts, for other schedulers.
"""

from .cells import Cell, SceneSource, plan_cells
from .driver import run_cells, sweep
from .rows import FIGURES, Row, rows_csv, run_cell
from .settings import parse_value, sweepable

__all__ = [
    "FIGURES",
    "Cell",
    "Row",
    "SceneSource",
    "parse_value",
    "plan_cells",
    "rows_csv",
    "run_cell",
    "run_cells",
    "sweep",
    "sweepable",
]
