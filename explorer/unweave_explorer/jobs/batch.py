"""What sweeps and studies share as jobs: their scenes, and stopping between any two iterations."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from unweave import InputError, StageCache, limits
from unweave.scenes import Scene, measured_scenes, varied_rooms
from unweave.sweeps import Cell, Row, follow_cell, plan_cells
from unweave.sweeps.cells import Grid

from ..state.takes import Draft
from ..state.uploads import Uploads
from .queue import Job
from .separation import compile_kernels

MAX_SCENES = 20  # that are made here


class SceneSet(NamedTuple):
    kind: str = "varied"  # or "scenes" or "responses", as in `Material`
    size: int = 1

    def name(self, draft: Draft) -> str:
        if self.kind == "varied":
            return draft.ready.scene.name
        return "your scenes" if self.kind == "scenes" else "your rooms"

    def plan(self, draft: Draft, grid: Grid) -> list[Cell]:
        """With the sidebar's method and seed. Only its own scene has its number of sources."""
        setup, material = draft.setup, draft.uploads.material
        options: dict[str, Any] = {"seed": setup.seed, "clips": draft.uploads.voices}
        scenes: Sequence[Any] = material.scenes
        if self.kind == "varied":
            scene, options["n_sources"] = draft.ready.scene, setup.sources or "count"
            scenes = [scene, *(varied_rooms(scene.room, self.size)[1:] if scene.room else ())]
        elif not getattr(material, self.kind):
            raise InputError("There are no such scenes yet. Upload them first.", "grid")
        elif self.kind == "responses":
            room = setup.simulated
            like = room.model_dump(include={"microphones", "seconds", "snr_db", "turns", "seed"})
            like |= {"talkers": len(room.talkers), "most": limits.MAX_UPLOAD_VALUES}
            scenes = measured_scenes(material.responses, material.speech, self.size, **like)
        return plan_cells(scenes, grid, setup.method, **options)


class Batch(Job):
    """Many runs with the settings that `draft` had. `done` counts them."""

    def __init__(self, draft: Draft, scenes: SceneSet, cells: Sequence[Cell]) -> None:
        super().__init__()
        self.draft, self.cells, self.done = draft, cells, 0
        self.title = f"{draft.setup.title} on {scenes.name(draft)}"
        self._work: Iterator[None] = self._compiled()

    def advance(self) -> None:
        if next(self._work, True):
            self.end("finished")

    def arrays(self) -> list[np.ndarray]:
        sources = {cell.subject.source for cell in self.cells if not cell.subject.room}
        own = [array for each in sources if isinstance(each, Scene) for array in each.arrays()]
        return own + self.draft.arrays()

    def draft_of(self, cell: Cell) -> Draft:
        """The settings and the scene that repeat a cell."""
        draft, scene = self.draft, cell.subject.source
        setup = draft.setup.replace(seed=cell.seed, method=cell.method)
        shown = draft.take and draft.take.scene
        if cell.room and cell.room != (shown and shown.room):
            setup = setup.replace(scene="room", room=cell.room)
        elif isinstance(scene, Scene) and scene is not shown:
            own = replace(Uploads.of(scene), clips=draft.uploads.clips)
            return Draft(setup.replace(scene="file", n_sources=cell.n_sources), own)
        return replace(draft, setup=setup)

    def steps(self) -> Iterator[None]:
        raise NotImplementedError

    def run(self, cell: Cell, cache: StageCache) -> Generator[None, None, Row]:
        for step in follow_cell(cell, cache):
            if isinstance(step, Row):
                break
            yield
        assert isinstance(step, Row)
        return step

    def _compiled(self) -> Iterator[None]:
        compile_kernels()
        yield from self.steps()
