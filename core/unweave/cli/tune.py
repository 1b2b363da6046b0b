"""`unweave tune`"""

from argparse import Namespace
from pathlib import Path

from ..errors import InputError
from ..tuning import Goal, Study, run_study
from . import printing
from .outputs import for_paper
from .sets import cells_of, executor_for

_USUAL_ROOMS = 9
_MOST_PARALLEL = 8  # beyond which the sampler would learn from too few trials


def main(options: Namespace) -> int:
    out: Path = options.out
    path = options.study or out.parent / f"{out.stem}.study.json"
    inputs = [Path(options.recipe), path]
    outputs = for_paper(options.paper, [out], inputs, True)
    for_paper(options.paper, [], inputs, options.overwrite)
    names = ("trials", "minutes", "max_run_seconds", "measure", "search", "held_out", "sampler")
    goal = Goal(**{name: getattr(options, name) for name in names})
    study = Study(cells_of(options, {}, _USUAL_ROOMS), goal, path)
    if out.exists() and not options.overwrite and not study.has_given(out.read_bytes()):
        raise InputError(
            f"'{out}' already exists, and is no result of this study. Choose another name, or add "
            "--overwrite."
        )
    if study.trials:
        printing.tell(f"Going on after the {len(study.trials)} trials in '{path}'.")
    with executor_for(options.scheduler) as (executor, workers):
        study.goal = goal.replace(parallel=options.parallel or min(workers, _MOST_PARALLEL))
        tuning = run_study(study, executor, not options.quiet, printing.tell_compiling)
    for sentence in tuning.skipped:
        printing.tell(sentence)
    print(tuning)
    if study.baseline_is_slow and not tuning.best:
        return 1
    outputs.write_texts(outputs.placed(tuning.files) | {out: tuning.recipe.to_json()})
    more = "more trials" + " and --overwrite" * bool(options.paper)
    printing.tell(f"Wrote the recipe to '{out}'. The same command with {more} goes on.")
    return 0
