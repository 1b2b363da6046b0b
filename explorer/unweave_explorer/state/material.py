"""What sweeps and studies run on: the scene on display and others like it, or a visitor's own."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from unweave import limits
from unweave.io.trees import Sounds
from unweave.scenes import Clips, Scene, load_clips, load_responses, load_scenes
from unweave.scenes.measured import MeasuredRoom
from unweave.scenes.sets import Sifted

File = tuple[str, bytes]  # a name, which is only ever text, and the content


@dataclass(frozen=True, eq=False)
class Material:
    """Uploaded sets. `skipped` has, for each of the three, what it held that cannot be used."""

    scenes: Sifted[Scene] = field(default_factory=Sifted)
    responses: Sifted[MeasuredRoom] = field(default_factory=Sifted)
    speech: Clips = field(default_factory=dict)
    skipped: dict[str, list[str]] = field(default_factory=dict)

    def with_set(self, kind: str, found: Any, skipped: list[str]) -> "Material":
        return replace(self, **{kind: found}, skipped={**self.skipped, kind: skipped})

    def arrays(self) -> list[np.ndarray]:
        return [
            *(array for scene in self.scenes for array in scene.arrays()),
            *(response for room in self.responses for response in room.responses),
            *(samples for samples, _ in self.speech.values()),
        ]


def read_set(kind: str, files: list[File], max_bytes: int) -> tuple[Any, list[str]]:
    """From one zip, or from sound files. The limits are those of a saved run and of an upload."""
    is_zip = len(files) == 1 and files[0][1].startswith(b"PK")
    source: Sounds = files[0][1] if is_zip else dict(files)
    bounds = {"max_bytes": max_bytes, "most": min(limits.MAX_UPLOAD_VALUES, max_bytes // 4)}
    if kind == "speech":
        return load_clips(source, **bounds)
    found = (load_scenes if kind == "scenes" else load_responses)(source, **bounds)
    return found, found.skipped
