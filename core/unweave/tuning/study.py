"""The search, as the cells that it wants run next. Whoever drives it chooses where they run."""

import time
from collections import Counter
from collections.abc import Generator, Sequence

import numpy as np

from ..errors import InputError
from ..io.files import FilePath
from ..pipeline.recipe import Recipe
from ..scenes.sets import Sifted
from ..sweeps import Cell, Row, Rows
from ..sweeps.rows import check_measure
from ..sweeps.subjects import digest
from .records import USUAL_TRIALS, Goal, Progress, Trial
from .sampling import Sampler
from .space import Space

Work = Generator[list[Cell], list[Row], None]  # is sent the rows of the cells that it yields

_FEWEST = 2  # scenes: one to search on, and one to hold back
_UNSCORED = "It has no references to score against."


class Study:
    """First the baseline runs on every scene, then the trials on the tuning scenes, and last the
    best of them on the scenes that were held back.
    """

    def __init__(self, cells: Sequence[Cell], goal: Goal, path: FilePath | None = None) -> None:
        """`cells` are the baseline's, one per scene. The file at `path` keeps the progress."""
        check_measure(goal.measure)
        self.goal, self._path = goal, path
        self.scenes = Sifted[Cell](skipped=getattr(cells, "skipped", ()))
        seen: dict[str, str] = {}
        for cell in cells:
            if (first := seen.setdefault(cell.subject.digest, cell.scene_name)) != cell.scene_name:
                self.scenes.skip(cell.scene_name, f"It is the same as '{first}'.")
            else:
                self.scenes.append(cell.trying("baseline", cell.method, is_baseline=True))
        self._check_count()
        recipes = [cell.recipe.to_json() for cell in self.scenes]  # a preset may adapt to each
        usual = self.scenes[recipes.index(Counter(recipes).most_common(1)[0][0])].recipe
        self.space = Space(usual, goal.search)
        fixed = goal.model_dump_json(exclude={"trials", "minutes", "parallel"})
        self.progress = Progress.read(path, digest([fixed, *(cell.key for cell in self.scenes)]))
        self.tuning: list[Cell] = []  # the scenes, once the baseline has run
        self.held_out: list[Cell] = []
        self.check: Rows | None = None  # the baseline and the best trial on those, at the end
        self.stopping, self._since = False, time.monotonic()

    @property
    def trials(self) -> list[Trial]:
        return self.progress.trials

    @property
    def budget(self) -> int | None:
        return self.goal.trials or (None if self.goal.minutes else USUAL_TRIALS)

    @property
    def best(self) -> Trial | None:
        """On the tuning scenes. None if none beats the baseline, and that keeps to the cap."""
        complete = [trial for trial in self.trials if trial.state == "complete" and self.tuning]
        best = max(complete, key=lambda trial: trial.gain or 0, default=None)
        return best if best and ((best.gain or 0) > 0 or self.baseline_is_slow) else None

    @property
    def baseline_is_slow(self) -> bool:
        return bool((self.baseline("seconds") > (self.goal.max_run_seconds or np.inf)).any())

    def baseline(self, figure: str) -> np.ndarray:
        """On each tuning scene."""
        return np.array([getattr(self._row(cell), figure) for cell in self.tuning])

    def recipe(self, trial: Trial) -> Recipe:
        return self.space.apply(trial.settings)

    def has_given(self, text: bytes) -> bool:
        """Whether a recipe file is one that the study could have answered with."""
        complete = (self.recipe(trial) for trial in self.trials if trial.state == "complete")
        answers = (self.space.recipe, *complete) if self.trials else ()
        return any(recipe.to_json().encode() == text for recipe in answers)

    def stop(self) -> None:
        """End the search, and go on to the held-out scenes. Any thread may call this."""
        self.stopping = True

    def work(self) -> Work:
        self._since = time.monotonic()
        self._keep()  # a file that cannot be written is found before any work
        for start in range(0, len(self.scenes), size := 4 * self.goal.parallel):
            yield from self._run(self.scenes[start : start + size])
        self._split()
        sampler = Sampler(self.space, self.goal.sampler, self.scenes[0].seed)
        for trial in self.trials:
            sampler.recall(trial)
        while self._has_time() and (left := (self.budget or 10**9) - len(self.trials)) > 0:
            yield from self._try(sampler, min(left, self.goal.parallel))
        best = self.best
        tuned = [cell.trying("tuned", self.recipe(best)) for cell in self.held_out] if best else []
        yield from self._run(tuned)
        cells = Sifted([*self.held_out, *tuned], self.scenes.skipped)
        self.check = Rows(map(self._row, cells), cells)

    def _run(self, cells: list[Cell]) -> Work:
        """Those that have not run before. The held-out scenes try again after a failure."""
        runs, searching = self.progress.runs, bool(self.trials) and not self.tuning
        missing = [c for c in cells if c.key not in runs or (runs[c.key][1] and not searching)]
        if missing:
            runs.update({row.key: (row.figures, row.error) for row in (yield missing)})
            self._keep()

    def _row(self, cell: Cell) -> Row:
        return Row(cell.scene_name, cell.settings, cell.key, *self.progress.runs[cell.key])

    def _split(self) -> None:
        """A third is held back by lot, and two if there are more, as an interval needs two."""
        for cell in self.scenes[:]:
            row = self._row(cell)
            if row.error or getattr(row, self.goal.measure) is None:
                self.scenes.remove(cell)
                self.scenes.skip(cell.scene_name, row.error or _UNSCORED)
        self._check_count()
        total = len(self.scenes)
        count = self.goal.held_out or max(round(total / 3), min(2, total - 1))
        order = np.random.default_rng(self.scenes[0].seed).permutation(total).tolist()
        self.held_out = [self.scenes[n] for n in sorted(order[:count])]
        self.tuning = [self.scenes[n] for n in order[count:]]

    def _check_count(self) -> None:
        if len(self.scenes) < (needed := max(_FEWEST, 1 + (self.goal.held_out or 0))):
            causes = "".join(f" {sentence}" for sentence in self.scenes.skipped[:3])
            raise InputError(
                f"Tuning needs {needed} or more scenes with references, so that some can be held "
                f"back, and there are {len(self.scenes)}. Add scenes.{causes}",
                "scenes",
            )

    def _try(self, sampler: Sampler, count: int) -> Work:
        """Some trials, scene by scene, until each has run on all or has been dropped.

        The scenes come in a new order each time, as one on which the best recipe is lucky would
        otherwise drop every trial.
        """
        measure, cap = self.goal.measure, self.goal.max_run_seconds
        options = {"measures": ("sdr", measure.replace("sdri", "sdr")), "max_seconds": cap}
        trials = [sampler.ask(len(self.trials) + n + 1, self.best) for n in range(count)]
        recipes = {}
        for trial in trials:
            try:
                recipes[trial.number] = self.recipe(trial)
            except InputError as error:
                trial.state, trial.error = "failed", str(error)
        rng = np.random.default_rng([self.scenes[0].seed, len(self.trials), 1])
        for index in rng.permutation(len(self.tuning)).tolist():
            scene = self.tuning[index]
            going = [trial for trial in trials if trial.state == "running"]
            if not going or not self._has_time():
                break
            cells = [scene.trying(f"trial {t.number}", recipes[t.number], **options) for t in going]
            rows = {row.key: row for row in (yield cells)}
            for trial, cell in zip(going, cells, strict=True):
                self._note(trial, index, rows[cell.key])
        ended = [each for each in trials if each.state != "running"]  # the rest ran out of time
        for trial in ended:
            sampler.tell(trial)
            self.trials.append(trial.model_copy(update={"number": len(self.trials) + 1}))
        self._keep()

    def _note(self, trial: Trial, index: int, row: Row) -> None:
        score = getattr(row, self.goal.measure)
        if row.error or score is None:
            trial.state = "too slow" if row.error and row.seconds else "failed"
            trial.error = row.error or _UNSCORED
            return
        trial.scores, trial.seconds = trial.scores | {index: score}, [*trial.seconds, row.seconds]
        baseline, best = self.baseline(self.goal.measure), self.best
        rival = np.array([best.scores[n] for n in range(len(baseline))]) if best else baseline
        leads = np.array([score - rival[n] for n, score in trial.scores.items()])
        if len(leads) == len(baseline):
            trial.state = "complete"
        elif (best or not self.baseline_is_slow) and _is_behind(leads):
            trial.state = "dropped"
        if trial.state != "running":
            trial.gain = float(leads.mean() + (rival - baseline).mean())

    def _has_time(self) -> bool:
        """Enough for one more run, and for the held-out scenes after it."""
        best, spent = self.best, self.progress.seconds + time.monotonic() - self._since
        run = 1.5 * max([*self.baseline("seconds"), *(best.seconds if best else ())]) + 0.2
        reserve = run * (1 + np.ceil(len(self.held_out) / self.goal.parallel))
        self.stopping |= spent + reserve > 60 * (self.goal.minutes or np.inf)
        return not self.stopping

    def _keep(self) -> None:
        now = time.monotonic()
        self.progress.seconds, self._since = self.progress.seconds + now - self._since, now
        self.progress.write(self._path)


def _is_behind(leads: np.ndarray) -> bool:
    """By more than a standard error: of two scenes, on both."""
    return len(leads) > 1 and bool(leads.mean() + leads.std(ddof=1) / len(leads) ** 0.5 <= 0)
