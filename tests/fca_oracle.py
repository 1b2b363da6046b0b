"""Furunaga et al.'s equations for one bin, transcribed into float64 NumPy with no regard for speed.

It departs from the paper only where docs/methods.md says that Unweave does.
"""

import numpy as np

EPSILON, FLOOR, LOADING, GAP_NOISE = 1e-12, 1e-4, 1e-4, 0.2


def matrix_power(a, exponent):
    values, vectors = np.linalg.eigh(a)
    return (vectors * np.maximum(values, 0) ** exponent) @ vectors.conj().T


def geometric_mean(a, b):
    """Eq. 29."""
    root, inverse_root = matrix_power(a, 0.5), matrix_power(a, -0.5)
    return root @ matrix_power(inverse_root @ b @ inverse_root, 0.5) @ root


class Bin:
    """x is (T, M), powers (N, R + T + R) for R the longest lag, and covariances (N, D, D)."""

    def __init__(self, x, powers, covariances, lags, beta, gaps):
        self.lags = (0, *lags)
        self.shifts = sorted({a - b for a in self.lags for b in self.lags})
        self.frames, self.channels = x.shape
        self.reach, self.size = self.lags[-1], self.channels * len(self.lags)
        padded = np.vstack([x, np.zeros((self.reach, self.channels))])
        self.windows = np.hstack([padded[lag : lag + self.frames] for lag in self.lags])  # eq. 4
        self.powers, self.covariances = powers.astype(float), covariances.astype(complex)
        self.noise = beta + GAP_NOISE * np.r_[gaps, np.ones(self.reach)]
        self.sources = range(len(powers))

    def s(self, n, t):
        return self.powers[n, self.reach + t]

    def shift(self, k):
        """The 0/1 matrix that moves block j to block i where l_i − k = l_j."""
        return np.kron([[a - k == b for b in self.lags] for a in self.lags], np.eye(self.channels))

    def a(self, n, k):
        """Eq. 14."""
        shift = self.shift(k)
        empty = np.eye(self.size) - shift @ shift.T
        return shift @ self.covariances[n] @ shift.T + EPSILON * empty

    def invert(self):
        """X̄_t⁻¹ of eq. 18, for every t."""
        levels = self.noise[:, None].repeat(self.channels, axis=1)
        noise = [np.diag(levels[t + np.array(self.lags)].ravel()) for t in range(self.frames)]
        parts = [(n, k, self.a(n, k)) for n in self.sources for k in self.shifts]
        totals = [sum(self.s(n, t + k) * a for n, k, a in parts) for t in range(self.frames)]
        return np.linalg.inv(np.array(totals) + noise)

    def log_likelihood(self):
        """Eq. 19."""
        return sum(
            np.linalg.slogdet(p / np.pi)[1] - (x.conj() @ p @ x).real
            for x, p in zip(self.windows, self.invert(), strict=True)
        )

    def posterior(self, n, k, t, inverses):
        """The mean of eq. 21, and the second moment of eq. 24."""
        c = self.s(n, t + k) * self.a(n, k)
        mean = c @ inverses[t] @ self.windows[t]
        return mean, np.outer(mean, mean.conj()) + c - c @ inverses[t] @ c

    def q(self, t, inverses):
        y = inverses[t] @ self.windows[t]
        return np.outer(y, y.conj())

    def power_terms(self, update):
        """Numerator and denominator of each new power (eq. 22), or of its square (eq. 27)."""
        inverses = self.invert()
        above, below = np.zeros((2, *self.powers.shape))
        for n in self.sources:
            for k in [0] if update == "mffcao" else self.shifts:
                a = self.a(n, k)
                for t in range(self.frames):
                    at = n, self.reach + t + k
                    if update in ("em", "mffcao"):
                        moment = self.posterior(n, k, t, inverses)[1]
                        above[at] += np.trace(np.linalg.solve(a, moment)).real
                        below[at] += self.size
                    else:
                        above[at] += self.powers[at] ** 2 * np.trace(self.q(t, inverses) @ a).real
                        below[at] += np.trace(a @ inverses[t]).real
        return above, below

    def weighted_sums(self, n, k, inverses):
        """Σ s P and Σ s Q of eq. 28, on the non-zero blocks and moved to Ā's own."""
        shift, times = self.shift(k), range(self.frames)
        p = sum(self.s(n, t + k) * inverses[t] for t in times)
        q = sum(self.s(n, t + k) * self.q(t, inverses) for t in times)
        return np.array([shift.T @ p @ shift, shift.T @ q @ shift])

    def new_view(self, n, k, update, inverses):
        """Ā^(k) by eq. 23 or 28, moved to Ā's own blocks."""
        shift = self.shift(k)
        if update != "mu":
            moments = [
                self.posterior(n, k, t, inverses)[1] / self.s(n, t + k) for t in range(self.frames)
            ]
            return shift.T @ np.mean(moments, axis=0) @ shift
        own = np.ix_(shift.any(axis=0), shift.any(axis=0))
        (p, q), a = self.weighted_sums(n, k, inverses), self.covariances[n][own]
        result = np.zeros_like(p)
        result[own] = geometric_mean(np.linalg.inv(p[own]), a @ q[own] @ a)
        return result

    def update_covariances(self, update):
        inverses, updated = self.invert(), []
        shifts = [0] if update == "mffcao" else self.shifts
        for n, a in enumerate(self.covariances):
            if update == "tied-mu":
                p, q = sum(self.weighted_sums(n, k, inverses) for k in shifts)
                tied = geometric_mean(np.linalg.inv(p), a @ q @ a)
            else:
                copies = sum(self.shift(k).T @ np.ones(a.shape) @ self.shift(k) for k in shifts)
                tied = sum(self.new_view(n, k, update, inverses) for k in shifts) / copies
            updated.append(matrix_power(tied, 1) + LOADING * np.eye(self.size))
        self.covariances = np.array(updated)

    def images(self):
        """The sources (N, T, M), and their early parts."""
        inverses = self.invert()
        total, early = np.zeros(
            (2, len(self.sources), self.frames + self.reach, self.channels), complex
        )
        copies = np.zeros((self.frames + self.reach, 1))
        for t in range(self.frames):
            frames = t + np.array(self.lags)
            copies[frames] += 1
            for n in self.sources:
                mean = sum(self.posterior(n, k, t, inverses)[0] for k in self.shifts)
                total[n, frames] += mean.reshape(-1, self.channels)
                early[n, t] = self.posterior(n, 0, t, inverses)[0][: self.channels]
        return total[:, : self.frames] / copies[: self.frames], early[:, : self.frames]


def iterate(bins, update, neighbours):
    """One iteration of all bins; bin f weighs bin g's terms for the powers by neighbours[f, g]."""
    terms = np.array([one.power_terms(update) for one in bins])
    for one, weights in zip(bins, neighbours, strict=True):
        above, below = np.tensordot(weights, terms, 1)
        ratio = np.divide(above, below, out=np.zeros_like(above), where=below > 0)
        one.powers = np.maximum(ratio if update in ("em", "mffcao") else np.sqrt(ratio), FLOOR)
        one.update_covariances(update)


def cluster(x, posteriors, steps):
    """cACGMM on one bin (T, M) from posteriors (N, T): FCA's first powers and covariances."""
    channels = x.shape[1]
    q = np.tile(np.linalg.norm(x, axis=1) ** 2, (len(posteriors), 1))
    for _ in range(steps):
        shapes = np.einsum("nt,ti,tj->nij", posteriors / q, x, x.conj())
        shapes *= channels / np.einsum("nii->n", shapes).real[:, None, None]
        shapes += 1e-3 * np.eye(channels)
        q = np.einsum("ti,nij,tj->nt", x.conj(), np.linalg.inv(shapes), x).real
        densities = (posteriors.sum(axis=1) / np.linalg.det(shapes).real)[:, None] / q**channels
        posteriors = densities / densities.sum(axis=0)
    return posteriors * q / channels, shapes
