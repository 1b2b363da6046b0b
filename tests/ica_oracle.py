"""SU-FDICA for one bin, in plain float64 NumPy."""

import numpy as np

FIRST_STEP, GROW, SHRINK = 2.0, 1.3, 0.4


def fdica(z, iterations):
    """The outputs for one whitened bin (N, T)."""
    w, tau = np.eye(len(z)), FIRST_STEP
    for _ in range(iterations):
        y = w @ z
        g = (y / abs(y)) @ y.conj().T / z.shape[1]
        half = tau * (g - g.conj().T) / 2
        candidate = np.linalg.solve(np.eye(len(z)) + half, (np.eye(len(z)) - half) @ w)
        if abs(candidate @ z).sum() < abs(y).sum():
            w, tau = candidate, tau * GROW
        else:
            tau *= SHRINK
    return w @ z
