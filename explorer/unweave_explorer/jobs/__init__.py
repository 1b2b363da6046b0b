"""Work on other threads: one queue for runs and sweeps, and errands beside it."""
