"""Into a paper: the methods paragraph, and tables and plots as files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from . import literature
from .charts import Chart
from .charts.curves import curves
from .io.tables import Table
from .pipeline.recipe import OPTIONAL, Recipe
from .pipeline.result import Result
from .pipeline.stage import Stage
from .scoring import score_table
from .wording import counted, label, words


class Paragraph:
    """Sentences, and below them the publications that they cite."""

    def __init__(self) -> None:
        self._sentences: list[str] = []
        self._cited: list[str] = []

    def __str__(self) -> str:
        listed = (f"[{n}] {each}" for n, each in enumerate(self._cited, start=1))
        return "\n".join([" ".join(self._sentences), "", *listed]).strip() + "\n"

    def say(self, sentence: str) -> None:
        self._sentences.append(sentence)

    def cite(self, *publications: str) -> str:
        self._cited += [each for each in dict.fromkeys(publications) if each not in self._cited]
        numbers = ", ".join(
            str(1 + self._cited.index(each)) for each in dict.fromkeys(publications)
        )
        return f" [{numbers}]" * bool(numbers)

    def describe(self, recipe: Recipe, subject: str) -> None:
        """Stages of one name are told together, with the settings on which they agree."""
        alike: dict[str, list[Stage]] = defaultdict(list)
        for stage in recipe.stages:
            alike[stage.label].append(stage)
        stages = "; ".join(self._stages(name, same) for name, same in alike.items())
        own = {n: v for n in ("band_hz", *OPTIONAL) if (v := recipe.used(n)) is not None}
        titles = {name: title[0].lower() + title[1:] for name, title in recipe.titles().items()}
        more = "".join(f", {titles[name]} {words(value)}" for name, value in own.items())
        window = {"hann": "Hann"}.get(recipe.window, recipe.window)
        self.say(
            f"{subject} used a {recipe.window_ms:g} ms {window} window with a {recipe.hop_ms:g} ms "
            f"shift{more}, and these stages: {stages}."
        )

    def name_measures(self, names: Iterable[str]) -> None:
        known, bss_eval = set(names), "the BSS Eval source measures with a 512-tap filter"
        measures = [bss_eval + self.cite(literature.BSS_EVAL)]
        for name, title, source in (
            ("si_sdr", "SI-SDR", literature.SI_SDR),
            ("stoi", "STOI", literature.STOI),
        ):
            measures += [title + self.cite(source)] if name in known else []
        self.say(
            f"Scores are {', '.join(measures)}, at the first usable microphone and under the "
            "pairing of sources and references with the highest mean SDR."
        )

    def _stages(self, name: str, same: Sequence[Stage]) -> str:
        first, *others = (stage.model_dump(exclude_defaults=True) for stage in same)
        shared = {
            field: value
            for field, value in first.items()
            if field not in ("kind", "lags", "update", "iterations", "method")
            and all(other.get(field) == value for other in others)
        }
        iterations = [
            str(dict(stage)["iterations"]) for stage in same if "iterations" in dict(stage)
        ]
        count = "/".join(iterations) + " iterations" * bool(iterations)
        if len(same) > 1 and len(set(iterations)) < 2:
            count = ", ".join([f"{len(same)} times", *(f"{n} iterations" for n in iterations[:1])])
        details = ", ".join(filter(None, (count, label(shared))))
        return name + f" ({details})" * bool(details) + self.cite(*same[0].cites)


def methods(result: Result) -> str:
    """A short account of a run, with Unweave's version and the references."""
    text, sources = Paragraph(), counted(len(result.tracks), "source")
    program = f"Unweave {result.version or ''}".strip()
    if result.imported:
        text.say(f"{sources} from another program were scored with {program}.")
    else:
        length, channels = result.rest.shape
        text.say(
            f"{program} {'counted and ' * result.counted}separated {sources} in "
            f"{length / result.rate:.1f} s of {channels} channels at {result.rate / 1000:g} kHz, "
            f"from seed {result.seed}."
        )
        text.describe(result.recipe, "It")
    if not result.finished:
        text.say(f"It was stopped in {result.steps[-1].stage}, after {len(result.steps)} steps.")
    if result.scores:
        text.name_measures(result.scores.figures)
    return str(text)


def files(
    tables: Mapping[str, Table] = {}, charts: Iterable[Chart] = (), paragraph: str = ""
) -> dict[str, str]:
    """By their names: each table as CSV and LaTeX, and each plot as SVG with its data as CSV."""
    made = {"methods.txt": paragraph} if paragraph else {}
    for name, table in tables.items():
        made |= {f"table_{name}.csv": table.csv(), f"table_{name}.tex": table.latex()}
    for number, chart in enumerate(charts, start=1):
        title = re.sub("[^a-z0-9]+", "_", chart.title.lower()).strip("_")[:40]
        made |= {
            f"plot_{number}_{title}.svg": chart.svg(),
            f"plot_{number}_{title}.csv": chart.csv(),
        }
    return made


def run_files(result: Result, table: Table | None = None) -> dict[str, str]:
    """`files` for a run. `table` replaces that of its scores."""
    tables = {"scores": table or score_table(result)} if result.scores else {}
    return files(tables, () if result.imported else curves(result.steps), methods(result))
