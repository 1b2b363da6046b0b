"""What comes in and goes out: the input check, files that are whole or absent, and tables."""
