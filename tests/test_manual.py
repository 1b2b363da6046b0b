"""The notebooks run, and the docs agree with the product."""

import re
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from unweave.stages import Fca, kinds
from unweave.typesetting import typeset
from unweave_explorer import lessons

ROOT = Path(__file__).parents[1]


def outputs_of(name, folder, claim="pass"):
    notebook = nbformat.read(ROOT / "demos" / f"{name}.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(claim))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    return [each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", [])]


def test_a_notebook_goes_from_arrays_to_the_explorer(tmp_path):
    outputs = outputs_of("separate", tmp_path, "assert result.sdr_improvement.mean() > 5")
    assert any("<audio" in output.get("text/html", "") for output in outputs)
    assert any("application/vnd.holoviews_exec.v0+json" in output for output in outputs)


def test_a_notebook_carries_a_study_into_a_paper(tmp_path):
    outputs = outputs_of("study", tmp_path, "assert check.winner == tuning.recipe")
    assert sum("image/svg+xml" in output for output in outputs) == 2
    assert "tuned" in (tmp_path / "study" / "table_summary.tex").read_text()


def test_the_homeworks_solutions_hold(tmp_path):
    assert (
        sum("<table" in each.get("text/html", "") for each in outputs_of("homework", tmp_path)) == 2
    )
    course = " ".join((ROOT / "docs" / "course.md").read_text("utf-8").split())
    cells = nbformat.read(ROOT / "demos" / "homework.ipynb", as_version=4).cells
    exercises = re.findall(r"^\*(.*)\*$", "\n".join(cell.source for cell in cells), re.M)
    assert len(exercises) == 5 and all(exercise in course for exercise in exercises)


def test_the_methods_page_has_the_stages_own_equations():
    script = runpy.run_path(ROOT / "scripts" / "write_equations.py")
    page = script["PAGE"].read_text("utf-8")
    assert script["with_equations"](page) == page, "run scripts/write_equations.py"


def test_every_stage_explains_itself_in_two_sentences_and_tex_that_can_be_set():
    rules = Fca.schema_of("update")["enum"]
    built_in = [
        kind() for kind in kinds().values() if kind.__module__.startswith("unweave.methods")
    ]
    for stage in (*built_in, *(Fca(lags=lags, update=u) for u in rules for lags in ((), (2,)))):
        words, equations, symbols = stage.explain()
        assert len(re.findall(r"\.( |$)", words)) == 2, stage
        assert all(typeset(tex) for tex in (*dict(equations).values(), *(s.tex for s in symbols)))


def test_the_lesson_in_the_docs_opens():
    text = (ROOT / "docs" / "course.md").read_text("utf-8").partition("```toml")[2]
    lesson = lessons.parse(text.partition("```")[0].encode())
    assert lesson.setup(0, "Three").room.microphones == 3


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_every_link_in_the_docs_leads_somewhere(page):
    prose = re.sub(r"`.*?`", "", page.read_text("utf-8"))
    for file, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
