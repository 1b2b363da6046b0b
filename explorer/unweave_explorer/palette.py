"""The look of the plots. The sources' colours are in `unweave.charts`."""

from typing import NamedTuple

from unweave.charts import INK

FONT = "Helvetica, Arial, sans-serif"


class Look(NamedTuple):
    """As the variables of the same names in components/css/page.css."""

    dark: bool = False
    large: bool = False  # type for a projector

    @property
    def ink(self) -> str:
        return "#e6e9f0" if self.dark else INK

    @property
    def muted(self) -> str:
        return "#a0aabd" if self.dark else "#5f6b80"

    @property
    def paper(self) -> str:
        return "#1a2130" if self.dark else "#ffffff"

    @property
    def wash(self) -> str:
        return "#262f42" if self.dark else "#f1f3f7"

    def pixels(self, size: float) -> int:
        return round(size * (1.3 if self.large else 1))

    def font(self, size: float) -> str:
        return f"{self.pixels(size)}px"
