"""`unweave recipe`"""

from argparse import Namespace

from ..methods.presets import PRESETS
from ..settings import Method
from .choices import settings_of
from .printing import listing


def main(options: Namespace) -> int:
    if options.name is None and not options.settings:
        print(listing((name, preset.summary) for name, preset in PRESETS.items()))
        return 0
    method = Method.of(options.name or "default", **settings_of(options))
    recipe = method.recipe(options.sources, options.microphones)
    if options.settings:
        from ..sweeps import sweepable

        print(listing(sweepable(recipe, simulated=True).items()))
    else:
        print(recipe.to_json(), end="")
    return 0
