"""The interactive explorer: `unweave-explorer` in a terminal, or `Explorer()` in a notebook."""

from .explorer import Explorer

__all__ = ["Explorer"]
