"""Updating the powers s_nt, which groups of adjacent bins may share."""

from ..simd.memory import read, write
from ..simd.threads import Counter, Kernel, Real1, Real3, claim, routine
from ..simd.vectors import LANES, maximum, sqrt

FLOOR = 1e-4
_ROWS = 32  # claimed at a time


@routine
def _average(array: Real3, n: int, t: int, bins: int, share: int) -> None:
    for start in range(0, bins, share):
        stop = min(start + share, bins)
        total = array[n, t, start]
        for f in range(start + 1, stop):
            total += array[n, t, f]
        total /= stop - start
        for f in range(start, stop):
            array[n, t, f] = total


@Kernel
def update_powers(
    counter: Counter,
    powers: Real3,
    wanted: Real3,
    given: Real3,
    steps: Real1,
    bins: int,
    share: int,
    multiplicative: bool,
) -> None:
    """Eq. 27 if `multiplicative`, else eq. 22 as s += s² (wanted − given) · steps[t].

    `wanted` and `given` come from `kernels.survey`; `steps` is 1 / (D · terms in their sums), or
    0 for a power that no window fits.
    """
    sources, frames, width = powers.shape
    while True:
        first = claim(counter, _ROWS)
        if first >= sources * frames:
            break
        for row in range(first, min(first + _ROWS, sources * frames)):
            n, t = divmod(row, frames)
            if share > 1:
                _average(wanted, n, t, bins, share)
                _average(given, n, t, bins, share)
            for at in range(row * width, (row + 1) * width, LANES):
                s, up, down = read(powers, at), read(wanted, at), read(given, at)
                if multiplicative:
                    s *= sqrt(up / maximum(down, 1e-20))
                else:
                    s += s * s * (up - down) * steps[t]
                write(powers, at, maximum(s * (1.0 if steps[t] else 0.0), FLOOR))
