"""Text for beginners: a little Markdown, formulas, and the glossary's terms explained in place."""

import re
import tomllib
from functools import cache, lru_cache
from html import escape
from importlib.resources import files
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from unweave.typesetting import typeset

# These are more often something else, and so are not marked.
_EVERYDAY = {"run", "early", "late", "Order", "s", "D", "L", "M", "N", "tr", "rate", "band"}


class Entry(NamedTuple):
    terms: tuple[str, ...]
    meaning: str

    @property
    def title(self) -> str:
        return ", ".join(self.terms)


@cache
def glossary() -> list[Entry]:
    text = (files(__package__) / "glossary.toml").read_text("utf-8")
    entries = (
        Entry(tuple(terms.split(", ")), meaning) for terms, meaning in tomllib.loads(text).items()
    )
    return sorted(entries, key=lambda entry: entry.title.casefold())


def explained(words: str, seen: set[Entry] | None = None) -> str:
    """As HTML in which each term gives its meaning, the first time that it comes."""
    entries, pattern = _terms()
    seen, parts = set() if seen is None else seen, pattern.split(words)
    for n, part in enumerate(parts):
        entry = n % 2 and next(
            entries[t] for t in (part, part.lower(), part[:-1], part[:-1].lower()) if t in entries
        )
        parts[n] = escape(part)
        if entry and entry not in seen:
            seen.add(entry)
            parts[n] = f'<abbr title="{escape(entry.meaning)}">{parts[n]}</abbr>'
    return "".join(parts)


@lru_cache(maxsize=256)
def prose(words: str) -> str:
    """Paragraphs, emphasis, lists, and TeX between $ or $$. Anything else, HTML too, stays text."""
    return str(_markdown().render(words, {"seen": set()}))


@cache
def _terms() -> tuple[dict[str, Entry], re.Pattern[str]]:
    """A plain word may begin a sentence, and be a plural. An abbreviation must be as it is."""
    entries = {term: entry for entry in glossary() for term in entry.terms if term not in _EVERYDAY}
    forms = [
        f"[{term[0]}{term[0].upper()}]{re.escape(term[1:])}s?"
        if term.isascii() and term.islower()
        else re.escape(term)
        for term in sorted(entries, key=len, reverse=True)
    ]
    return entries, re.compile(rf"(?<![\w-])({'|'.join(forms)})(?![\w-])")


@cache
def _markdown() -> MarkdownIt:
    def text(_: Any, tokens: Any, index: int, __: Any, found: dict[str, Any]) -> str:
        return explained(tokens[index].content, found["seen"])

    markdown = MarkdownIt("zero").enable(["emphasis", "list", "escape"])
    dollarmath_plugin(
        markdown,
        allow_labels=False,
        allow_digits=False,
        allow_space=False,
        renderer=lambda tex, _: typeset(tex),
    )
    markdown.add_render_rule("text", text)
    return markdown
