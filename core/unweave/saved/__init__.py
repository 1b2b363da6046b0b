"""A run as one file: a zip of JSON, CSV, WAV and .npy files. See docs/formats.md."""

from ..io.tables import curves_csv
from .contents import FORMAT, SUFFIX, SavedRun
from .reading import load
from .writing import save

__all__ = ["FORMAT", "SUFFIX", "SavedRun", "curves_csv", "load", "save"]
