"""The settings as a link, and back. Links come mangled by mail, chat and course pages."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

from unweave import Recipe
from unweave.settings import is_setting, titles

from ..state.setups import OPENING, OWN, Setup

_OTHERS = ("_", "bokeh-", "fbclid", "gclid", "mc_", "msclkid", "theme", "utm_")  # not ours to read


def to_query(setup: Setup) -> str:
    """The settings that differ from the defaults, as in `?preset=em-mu&lags=[2,4,6]`."""
    if setup.changes() == OPENING.changes():
        return ""
    values = {
        name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for name, value in (setup.changes() or {"scene": "demo"}).items()
    }
    return "?" + urlencode(values, safe=",:")


def from_query(query: str) -> tuple[Setup, str]:
    """The setup, and what to say about any part of the link that it leaves out."""
    given = {name: text for name, text in _pairs(query) if not name.startswith(_OTHERS)}
    known = {name: text for name, text in given.items() if name in OWN or is_setting(name)}
    try:
        setup = (Setup() if known else OPENING).change(
            **{name: _value(text) for name, text in known.items()}
        )
    except (ValueError, RecursionError) as error:
        return OPENING, f"The link is broken, so the defaults apply. {error}"
    unknown = [_unknown(name, setup.recipe()) for name in list(given.keys() - known)[:3]]
    idle = setup.method.settings.keys() - {"lags", *titles(setup.recipe())}
    without = [f"The link's {name} changes nothing in this method." for name in sorted(idle)]
    return setup, " ".join([*sorted(unknown), *without])


def _pairs(query: str) -> Iterable[tuple[str, str]]:
    for name, text in parse_qsl(query.lstrip("?"), keep_blank_values=True):
        while name.startswith("amp;"):
            name = name.removeprefix("amp;")
        if not text and ("=" in name or "%" in name) and name != query:  # all encoded once more
            yield from _pairs(name)
        else:
            yield name, text


def _value(text: str) -> Any:
    for attempt in (text, unquote(text), unquote(unquote(text))):
        try:
            return json.loads(attempt)
        except json.JSONDecodeError:
            continue
    return text


def _unknown(name: str, recipe: Recipe) -> str:
    close = get_close_matches(name[:40], ["preset", "stages", "mu", *OWN, *titles(recipe)], 1)
    remedy = f"Write {close[0]!r} if that was meant." if close else "Check the address."
    return f"The link's {name!r:.40} is no setting, and is left out. {remedy}"
