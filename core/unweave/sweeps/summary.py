"""A sweep's answer: as words, a table, a frame, a plot, a methods paragraph and a recipe."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import literature, paper
from ..charts import GREY, SOURCES, Axis, Chart, Intervals, Line, Mark, Points
from ..errors import InputError
from ..io.tables import Column, Table
from ..metrics import digits
from ..pipeline.recipe import Recipe
from ..scenes.room import ROOM_SETTINGS
from ..settings import plain
from ..wording import counted, label, short_name, words
from .cells import Cell
from .comparison import Comparison, Difference, Entry
from .rows import Row, check_measure

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ("mean", "difference", "low", "high", "seconds", "scenes", "verdict")
_PLOTTED = 20  # entries


class Summary:
    """Each combination of values against a baseline, over the same scenes. Print it.

    The recipe's settings are compared. Seeds and the room's settings are averaged within a scene,
    unless nothing else is swept; each value of a room's setting also gets its own lines.
    """

    def __init__(
        self,
        rows: Sequence[Row],
        cells: Sequence[Cell] = (),
        measure: str = "sdr",
        baseline: Mapping[str, Any] | None = None,
    ) -> None:
        """`baseline` gives values of the settings that are compared. By default it is the recipe
        as it was given if that is among them, or else their first values.
        """
        self.measure, self._named = measure, check_measure(measure)
        self.rows, self._cells = list(rows), {cell.key: cell for cell in cells}
        self.skipped: list[str] = list(getattr(cells, "skipped", ()))
        swept = list(rows[0].settings) if rows else []
        rooms = [name for name in swept if name in ROOM_SETTINGS and name != "room.seed"]
        own = [name for name in swept if name not in ("seed", *ROOM_SETTINGS)]
        self.by, self.conditions = own or rooms or swept, rooms if own else []
        self._digits = digits(self._named.unit) + 1
        options = (self.by, measure, self._baseline(baseline or {}), 0.5 * 10**-self._digits)
        self.overall = Comparison.of(self.rows, *options)
        parts: dict[tuple[Any, ...], list[Row]] = {}
        for row in self.rows if self.conditions else ():
            parts.setdefault(tuple(row.settings[name] for name in self.conditions), []).append(row)
        self._parts = {values: Comparison.of(own, *options) for values, own in parts.items()}

    @property
    def winner(self) -> Recipe | None:
        """None where the differences may be chance. `best` is there even then."""
        return self._recipe(self.overall.winner)

    @property
    def best(self) -> Recipe | None:
        """The recipe with the highest mean, as it ran on the first scene."""
        return self._recipe(next(iter(self.overall.ranked), None))

    def cell(self, entry: Entry | None) -> Cell | None:
        """The first of an entry's cells."""
        return self._cells.get(entry.row.key) if entry else None

    @property
    def lines(self) -> list[tuple[tuple[Any, ...], Entry]]:
        """Of the table: the values of the `conditions`, and an entry."""
        every = {("all",) * len(self.conditions): self.overall} | self._parts
        return [(values, entry) for values, each in every.items() for entry in each.entries]

    @property
    def table(self) -> Table:
        number, unit = f".{self._digits}f", f" ({self._named.unit})" * bool(self._named.unit)
        names = [*self.conditions, *self.by]
        columns = [
            *(Column(short_name(name) or "Recipe") for name in names),
            Column(self._named.heading, number),
            Column(f"Difference{unit}", f"+{number}"),
            *(Column(heading, f"+{number}") for heading in ("95% from", "to")),
            *(Column("Time (s)", ".2f"), Column("Scenes", "d"), Column("Verdict")),
        ]
        rows = [
            [
                *(
                    words(v, n) if isinstance(v, str) else v
                    for n, v in zip(names, row, strict=False)
                ),
                *row[len(names) :],
            ]
            for row in self._values("")
        ]
        return Table(columns, rows)

    @property
    def frame(self) -> "pd.DataFrame":
        """The table for pandas, with the settings' own names and `mean`, `difference`, `low`,
        `high`, `seconds`, `scenes` and `verdict`.
        """
        import pandas as pd  # slow to import

        frame = pd.DataFrame(self._values(None), columns=[*self.conditions, *self.by, *_FIGURES])
        return frame.astype(dict.fromkeys(_FIGURES[:5], float))

    @property
    def conclusion(self) -> str:
        """The answer in a few sentences."""
        return " ".join([self._answer(), *self._caveats()])

    @property
    def plotted(self) -> list[Entry]:
        """The entries in the `chart`, from its foot: the baseline and the best."""
        base, ranked = self.overall.baseline, self.overall.ranked
        return [e for n, e in enumerate(ranked) if n < _PLOTTED or e is base][::-1]

    @property
    def chart(self) -> Chart:
        """The differences from the baseline with their intervals, and each scene's in grey."""
        base, entries = self.overall.baseline, self.plotted
        places, unit = np.arange(len(entries)), f" ({self._named.unit})" * bool(self._named.unit)
        gains = np.array([entry.scores - base.scores for entry in entries] if base else [[]])
        found = np.array([entry.difference or Difference(0) for entry in entries]).reshape(-1, 4).T
        ends = (-0.6, len(entries) - 0.4)
        marks: list[Mark] = [
            Line("_baseline", [0, 0], ends, GREY, 1),
            Points("One scene", gains.ravel(), places.repeat(gains.shape[1]) + 0.25, GREY, 5, 0.6),
            Intervals("95% interval", found[1], found[2], places, SOURCES[0], 3),
            Points("Mean", found[0], places, SOURCES[0], 10),
        ]
        names = {n: self.name(e)[:40] + " (baseline)" * (e is base) for n, e in enumerate(entries)}
        x = Axis(f"{self._named.title} difference{unit}")
        return Chart("Against the baseline", x, Axis("", ends, names), marks)

    @property
    def methods(self) -> str:
        """A short account of the comparison, with Unweave's version and the references."""
        text = paper.Paragraph()
        self.tell(text)
        return str(text)

    def files(self) -> dict[str, str]:
        """For a paper, by their names: the table, the plot and the methods paragraph."""
        return paper.files({"summary": self.table}, [self.chart], self.methods)

    def name(self, entry: Entry) -> str:
        return label(entry.settings) or "The recipe"

    def amount(self, difference: Difference) -> str:
        """As in "+1.20 dB (95% interval +0.80 to +1.60)"."""
        mean, low, high = (f"{value:+z.{self._digits}f}" for value in difference[:3])
        interval = f" (95% interval {low} to {high})" * bool(np.isfinite(difference.low))
        return f"{mean} {self._named.unit}".strip() + interval

    def tell(self, text: paper.Paragraph) -> None:
        overall, versions = self.overall, {row.version or "0.1.0" for row in self.rows}
        cells = [c for c in self._cells.values() if c.scene_name in overall.scenes]
        simulated = bool(cells) and all(cell.subject.room for cell in cells)
        scenes = counted(len(overall.scenes), "simulated " * simulated + "scene")
        scenes += text.cite(literature.PYROOMACOUSTICS) if simulated else ""
        values = "; ".join(map(self.name, overall.entries[:8])) + "; …" * (len(overall.entries) > 8)
        text.say(
            f"With Unweave {' and '.join(sorted(versions))}, these were compared on {scenes}: "
            f"{values}."
        )
        others = (entry for entry in overall.ranked if entry is not overall.baseline)
        for role, entry in {
            "The baseline": overall.baseline,
            "The best other": next(others, None),
        }.items():
            if entry and (recipe := self._recipe(entry)):
                text.describe(
                    recipe, role + f", {self.name(entry)}," * (self.name(entry) != "baseline")
                )
            elif entry:
                text.say(f"{role} was {self.name(entry)}.")
        text.name_measures([self.measure])
        text.say(
            f"Differences in mean {self._named.title} from the baseline have paired 95% t "
            "intervals over the scenes, and count as real at the 5% level after Holm's correction."
        )

    def __str__(self) -> str:
        return f"{self.table}\n\n{self.conclusion}"

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"{self.table.html()}<p>{escape(self.conclusion)}</p>"

    def _recipe(self, entry: Entry | None) -> Recipe | None:
        return cell.recipe if (cell := self.cell(entry)) else None

    def _baseline(self, given: Mapping[str, Any]) -> dict[str, Any]:
        unchanged = {key for key, cell in self._cells.items() if cell.is_baseline}
        rows = sorted(self.rows, key=lambda row: row.key not in unchanged)
        for values in ({name: row.settings[name] for name in self.by} for row in rows):
            if all(name in values and _same(values[name], v) for name, v in given.items()):
                return values
        if given:
            raise InputError(
                f"No row has {label(given)}. As the baseline, give values of: "
                f"{', '.join(self.by)}.",
                "baseline",
            )
        return {}

    def _values(self, blank: object) -> list[list[Any]]:
        def figures(e: Entry) -> list[Any]:
            none = [blank if e.verdict == "baseline" else None] * 3
            differences = e.difference[:3] if e.difference else none
            return [e.mean, *differences, e.seconds, len(e.scores), e.verdict]

        return [[*values, *e.settings.values(), *figures(e)] for values, e in self.lines]

    def _answer(self) -> str:
        overall, title = self.overall, self._named.title
        base, winner = overall.baseline, overall.winner
        scenes = counted(len(overall.scenes), "scene")
        if not base:
            why = (
                "Every run failed." if all(r.error for r in self.rows) else "That needs references."
            )
            if any(row.sdr is not None for row in self.rows):
                why = "The scenes are too short for it, or the rows are older: sweep to a new file."
            return f"There is no {title} to compare. {why}" if self.rows else "Nothing has run yet."
        others = [entry for entry in overall.ranked if entry.verdict not in ("baseline", "same")]
        if not others:
            level = f"{base.mean:.{self._digits}f} {self._named.unit}".strip()
            same = "All give the same. " * (len(overall.ranked) > 1)
            return f"{same}The mean {title} is {level} over {scenes}."
        entry = others[0]
        assert entry.difference
        amount = f"{self.amount(entry.difference)} in {title} over {scenes}"
        if winner is base:
            nearest = (
                "the nearest, " * (len(others) > 1) + self.name(entry) + "," * (len(others) > 1)
            )
            return f"The baseline, {self.name(base)}, wins: {nearest} differs by {amount}."
        against = f"the baseline, {self.name(base)}, by {amount}"
        if winner:
            close = "; ".join(map(self.name, overall.rivals[:3])) + " and more" * (
                len(overall.rivals) > 3
            )
            doubt = f" Its lead over {close} is inconclusive." * bool(close)
            return f"The winner is {self.name(winner)}: it beats {against}.{doubt}"
        why = "That may be chance, and more scenes would tell."
        if len(overall.scenes) < 2:
            why = "One scene cannot tell that from chance: add more."
        elif sure := next((other for other in others if other.verdict == "better"), None):
            why += f" A smaller gain is clear: that of {self.name(sure)}."
        return f"Inconclusive: {self.name(entry)} differs from {against}. {why}"

    def _caveats(self) -> list[str]:
        overall, said = self.overall, []
        if not overall.baseline:
            return []
        unsure = (entry.difference for entry in overall.entries if entry.verdict == "inconclusive")
        if any(each and each.low * each.high > 0 for each in unsure):
            said.append(
                "Among several comparisons, an interval that only just misses 0 is not enough."
            )
        if left := [
            s for s in dict.fromkeys(r.scene for r in self.rows) if s not in overall.scenes
        ]:
            names = ", ".join(left[:5]) + ", …" * (len(left) > 5)
            said.append(f"Scenes that not all have a score for are left out: {names}.")
        if lacking := [self.name(e) for e in overall.entries if e.verdict == "no result"]:
            said.append(f"Too few runs have a score for {'; '.join(lacking[:5])}.")
        for values, part in self._parts.items():
            if part.winner and part.winner.settings != (overall.winner and overall.winner.settings):
                where = label(dict(zip(self.conditions, values, strict=True)))
                said.append(f"At {where}, {self.name(part.winner)} leads.")
        return said


def _same(value: Any, given: Any) -> bool:
    """A set of one lag may be given as that number."""
    return value in (plain(given), (given,)) or (value,) == plain(given)
