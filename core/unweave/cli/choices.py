"""The options that change a recipe."""

from argparse import Namespace
from typing import Any

from ..errors import InputError
from ..pipeline.recipe import Recipe
from ..settings import parse_value


def recipe_of(given: str) -> Recipe | str:
    """A preset's name or a file, or the JSON itself."""
    return Recipe.from_json(given) if given.lstrip().startswith("{") else given


def settings_of(options: Namespace) -> dict[str, Any]:
    given = [(name, parse_value(text)) for name, text in options.set]
    given += [] if options.lags is None else [("lags", options.lags)]
    if len(dict(given)) < len(given):
        raise InputError("A setting is given twice. Remove one of them.")
    return dict(given)
