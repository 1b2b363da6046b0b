"""What a handout says about each run."""

import os
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from .. import __version__, paper
from ..charts import SOURCES
from ..charts.curves import curves
from ..charts.rooms import floor_plan, talker_colours
from ..errors import InputError
from ..io.tables import Column, Table
from ..pipeline.recipe import COMMON
from ..saved import SavedRun, load
from ..scoring import runs_table, score_table
from ..wording import as_text, counted, label, words
from .tracks import Track, encode_all

Given = SavedRun | str | os.PathLike[str]


def report(runs: Given | Iterable[Given], title: str = "") -> str:
    """The HTML of a page with each run's settings, scores, curves, room and tracks.

    >>> Path("page.html").write_text(report(["first.unweave", "second.unweave"]), "utf-8")
    """
    given = [runs] if isinstance(runs, SavedRun | str | os.PathLike) else list(runs)
    if not (saved := [run if isinstance(run, SavedRun) else load(run) for run in given]):
        raise InputError("There is no run to report. Give one or more saved runs.", "runs")
    names = [run.name or f"Run {number}" for number, run in enumerate(saved, start=1)]
    sounds, tracks = encode_all(saved)
    template = (files(__package__) / "page.html").read_text("utf-8")
    page = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(template)
    text = page.render(
        title=title or (names[0] if len(saved) == 1 else f"{len(saved)} separations"),
        version=__version__,
        comparison=runs_table(names, [run.result for run in saved]).html() * (len(saved) > 1),
        runs=list(map(_section, names, saved, tracks)),
        sounds=[each._asdict() for each in sounds],
    )
    return as_text(text)


def _section(name: str, run: SavedRun, tracks: list[tuple[Track, int]]) -> dict[str, Any]:
    scene, result = run.scene, run.result
    length, channels = scene.mixture.shape
    charts = [] if result.imported else curves(result.steps)
    charts += [floor_plan(scene.room, talker_colours(result))] if scene.room else []
    rows = [("Input", None), *((f"Source {n + 1}", n) for n in range(len(result.tracks)))]
    return {
        "name": name,
        "scene": f"{scene.name}: {counted(channels, 'microphone')}, {length / scene.rate:.1f} s at "
        f"{scene.rate / 1000:g} kHz."
        + " The run was stopped before its end."
        * (not result.finished),
        "notices": result.notices,
        "rows": [
            (
                title,
                "" if n is None else SOURCES[n],
                [(t.name, at) for t, at in tracks if t.source == n],
            )
            for title, n in rows
        ],
        "scores": (score_table(result) if result.scores else _confidence(run)).html(),
        "charts": [(chart.title, chart.svg()) for chart in charts],
        "settings": [] if result.imported else [table.html() for table in _settings(run)],
        "methods": paper.methods(result),
    }


def _confidence(run: SavedRun) -> Table:
    rows = [[f"Source {n}", float(value)] for n, value in enumerate(run.result.confidence, start=1)]
    return Table([Column("Source"), Column("Confidence, from 0 to 1", ".2f")], rows)


def _settings(run: SavedRun) -> list[Table]:
    recipe, room = run.result.recipe, run.scene.room
    own = [[recipe.titles()[n], words(getattr(recipe, n))] for n in COMMON if recipe.heeds(n)]
    fields = (
        {name: f.title for name, f in type(room).model_fields.items() if f.title} if room else {}
    )
    own += [
        ["Seed", str(run.result.seed)],
        *([title, words(getattr(room, n))] for n, title in fields.items()),
    ]
    stages = [
        [
            number,
            stage.label,
            label({n: v for n, v in stage.model_dump(mode="json").items() if n != "kind"}),
        ]
        for number, stage in enumerate(recipe.stages, start=1)
    ]
    return [
        Table([Column("Setting"), Column("Value")], own),
        Table([Column("Stage", "d"), Column("Name"), Column("Settings")], stages),
    ]
