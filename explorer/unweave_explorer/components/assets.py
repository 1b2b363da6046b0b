"""The styles in css/, the scripts in js/, and the icons."""

import json
import re
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent
_ICONS = json.loads((_HERE / "icons.json").read_bytes())
_IMPORT = re.compile(r'^import .* from "\./(\w+)\.js";\n', re.MULTILINE)


@cache
def sheet(*names: str) -> str:
    """Every widget has a copy, so it is sent without its comments."""
    text = "".join((_HERE / "css" / f"{name}.css").read_text("utf-8") for name in ("base", *names))
    return re.sub(r"/\*.*?\*/|\n\s*", "", text, flags=re.DOTALL)


def script(name: str) -> str:
    """A module with those that it imports, as Panel serves one text for each component."""
    modules = (_IMPORT.sub("", _source(each)) for each in dict.fromkeys(_needed(name)))
    return "\n".join([f"const ICONS = {json.dumps(_ICONS)};", *modules])


@cache
def icon(name: str) -> str:
    """As a CSS image."""
    path = f"<path fill-rule='evenodd' d='{_ICONS[name]}'/>"
    picture = f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'>{path}</svg>"
    return f'url("data:image/svg+xml,{picture}")'


def _source(name: str) -> str:
    return (_HERE / "js" / f"{name}.js").read_text("utf-8")


def _needed(name: str) -> list[str]:
    return [*(each for other in _IMPORT.findall(_source(name)) for each in _needed(other)), name]
