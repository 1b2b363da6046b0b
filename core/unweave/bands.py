"""What the energies of separated sources say about them, band by band."""

import numpy as np


def in_bands(energies: np.ndarray, bin_hz: float, width_hz: float) -> np.ndarray:
    """Energies (sources, frames, bins) summed in bands, from 60 Hz up."""
    edges = np.arange(int(60 / bin_hz) + 1, energies.shape[2] - 1, max(round(width_hz / bin_hz), 1))
    return np.add.reduceat(energies, edges, axis=2, dtype=float)


def standardised(sequences: np.ndarray) -> np.ndarray:
    """(sources, frames, bands), centred and of unit length, so that a product is a correlation."""
    centred = sequences - sequences.mean(axis=1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-20)


def agreement(energies: np.ndarray, bin_hz: float) -> np.ndarray:
    """For each source, how well adjacent 250 Hz bands agree on when it is heard: a correlation."""
    bands = in_bands(energies, bin_hz, 250)
    ratios = standardised(bands / (bands.sum(axis=0) + 1e-30))
    weights = np.sqrt(bands[..., :-1].sum(axis=1)) + 1e-20
    products = (ratios[..., 1:] * ratios[..., :-1]).sum(axis=1)
    return (weights * products).sum(axis=1) / (weights.sum(axis=1) + 1e-30)
