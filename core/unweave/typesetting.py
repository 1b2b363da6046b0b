"""TeX as inline SVG, by Matplotlib. It needs no font and no script, and takes the text's colour."""

from functools import lru_cache
from html import escape

import numpy as np

from .errors import InputError

_UNITS = 400  # to the height of the type
_SIZE = 1.15  # of the type, beside text without serifs
_LONGEST = 400  # characters
_COMMANDS = {1: "M", 2: "L", 3: "Q", 4: "C"}


@lru_cache(maxsize=512)
def typeset(tex: str) -> str:
    """Raises `InputError` for TeX beyond Matplotlib's mathtext."""
    from matplotlib.font_manager import FontProperties  # slow to import
    from matplotlib.textpath import TextPath

    from .charts.svg import MATPLOTLIB

    try:
        if len(tex) > _LONGEST:
            raise ValueError
        with MATPLOTLIB:
            font = FontProperties(math_fontfamily="stix")
            path = TextPath(
                (0, 0), f"${' '.join(tex.split())}$", size=_UNITS, prop=font, usetex=False
            )
    except (ValueError, RecursionError):
        raise InputError(
            f"The formula {tex!r:.60} cannot be set. Check its braces, and keep to short, plain "
            "TeX."
        ) from None
    segments = [
        (_COMMANDS[int(code)], (points.reshape(-1, 2) * (1, -1)).round().astype(int))
        for points, code in path.iter_segments(simplify=False)
        if code in _COMMANDS
    ]
    every = np.concatenate([[(0, 0)], *(points for _, points in segments)])
    (left, top), (right, bottom) = every.min(axis=0) - 8, every.max(axis=0) + 8
    outline = "".join(command + " ".join(map(str, points.ravel())) for command, points in segments)
    em = _SIZE / _UNITS
    style = f"width:{(right - left) * em:.2f}em;max-width:100%;vertical-align:{-bottom * em:.2f}em"
    return (
        f'<svg class="math" role="img" aria-label="{escape(tex)}" style="{style}" '
        f'viewBox="{left} {top} {right - left} {bottom - top}">'
        f'<path fill="currentColor" d="{outline}"/></svg>'
    )
