"""Runs as links, code, files and words."""
