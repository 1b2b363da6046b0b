"""Every term and abbreviation on the page."""

from collections.abc import Iterator
from functools import partial
from html import escape

from ..components.form import Control, markup, text
from ..components.widgets import Box, Search
from ..prose import glossary
from .base import Tab


class Glossary(Tab):
    title = "Glossary"

    def controls(self) -> Iterator[Control]:
        tip = "A word or an abbreviation."
        yield Control(
            Search, "term", partial(self.choose, "term"), label="Find", tip=tip, style="medium"
        )

    def lay_out(self) -> Box:
        self.more.box.css_classes = ["stretch"]
        return super().lay_out()

    def more_controls(self) -> Iterator[Control]:
        wanted = self.chosen("term", "").strip().casefold().replace("µ", "μ")
        found = [
            entry for entry in glossary() if wanted in f"{entry.title} {entry.meaning}".casefold()
        ]
        found.sort(key=lambda entry: wanted not in entry.title.casefold())
        items = (f"<p><b>{escape(each.title)}</b> {escape(each.meaning)}</p>" for each in found)
        yield (
            markup("terms", "".join(items), "terms")
            if found
            else text("terms", "No term has that in it.", "empty line")
        )
