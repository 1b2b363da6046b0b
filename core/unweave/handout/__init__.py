"""Saved runs as one HTML file that needs no server and no network."""

from .page import report

__all__ = ["report"]
