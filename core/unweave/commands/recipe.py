"""`unweave recipe`"""

from argparse import Namespace

from ..presets import PRESETS, resolve
from .report import listing


def main(options: Namespace) -> int:
    if options.name is None and not options.settings:
        print(listing((name, preset.summary) for name, preset in PRESETS.items()))
        return 0
    recipe = resolve(options.name or "default", options.lags, options.sources, options.microphones)
    if options.settings:
        from ..sweeps import sweepable

        print(listing(sweepable(recipe, simulated=True).items()))
    else:
        print(recipe.to_json(), end="")
    return 0
