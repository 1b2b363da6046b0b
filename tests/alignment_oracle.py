"""Emura's equations in plain float64 NumPy. Matrices D are (bins, N, N)."""

import numpy as np


def sinkhorn(matrix):
    """P of eq. 16."""
    for _ in range(500):
        matrix = matrix / matrix.sum(axis=-1, keepdims=True)
        matrix = matrix / matrix.sum(axis=-2, keepdims=True)
    return matrix


def eq_9(ratios, d, weights):
    """J, for power ratios (bins, N, frames) and a weight for each pair of bins."""
    v = (ratios - ratios.mean(axis=2, keepdims=True)) / ratios.std(axis=2, keepdims=True)  # eq. 11
    return sum(
        weights[f, g] * np.trace(d[f] @ v[f] @ v[g].T @ d[g].T) / ratios.shape[2]
        for f, g in np.ndindex(weights.shape)
    )
