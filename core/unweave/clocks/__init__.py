"""Separate recorders: finding each channel's offset and clock drift, and undoing them.

A talker who sits still has the same cross-spectrum at any two moments, unless a clock drifts: then
one is the other delayed, in proportion to the time between them. An array's own delays, and those
of a talker in another seat, do not grow like that, so they are left alone.
"""

from .clock import Clock, Clocks, extents
from .search import find_clocks

__all__ = ["Clock", "Clocks", "extents", "find_clocks"]
