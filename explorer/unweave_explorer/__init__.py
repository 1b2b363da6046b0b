"""The Unweave explorer."""
