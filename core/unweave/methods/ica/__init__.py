"""Methods that unmix each bin with a matrix, and so need a microphone per source."""
