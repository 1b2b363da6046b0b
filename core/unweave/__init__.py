"""Blind audio source separation."""
