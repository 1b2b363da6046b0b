"""Stages that can be shown and saved, but not run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from pydantic import model_serializer

from ..errors import InputError
from . import kinds
from .fields import Settings
from .stage import FitStage, Role, Stage


class Missing(Stage):
    """A saved run's stage that this installation lacks."""

    _saved: dict[str, Any]
    _role: Role

    def __init__(self, saved: dict[str, Any], role: Role) -> None:
        Settings.__init__(self)
        self._saved, self._role = saved, role

    @model_serializer(mode="wrap")
    def _with_kind(self, dump: Callable[[Any], dict[str, Any]]) -> Any:
        return self._saved

    @property
    def kind(self) -> str:  # type: ignore[override]
        return str(self._saved.get("kind"))[:40]

    @property
    def title(self) -> str:  # type: ignore[override]
        return self.kind

    @property
    def role(self) -> Role:  # type: ignore[override]
        return self._role

    @property
    def summary(self) -> str:
        return "not installed"

    @property
    def notice(self) -> str:
        cause = "has other settings here" if kinds.find(self.kind) else "is not installed"
        return (
            f"The stage {self.kind!r} {cause}, so this run can be heard but not repeated. Install "
            "the package that it was made with, or define its class."
        )

    def check(self, sources: int, channels: int) -> None:
        raise InputError(self.notice, "stages")


class Imported(FitStage):
    """Sources that another program has separated."""

    kind = "imported"
    role = "start"
    offered = False

    def check(self, sources: int, channels: int) -> None:
        raise InputError(
            "These sources come from another program, so there is nothing to run. Choose a preset.",
            "recipe",
        )

    def run(self, problem: Any, model: Any) -> Any:
        return self.check(problem.sources, len(problem.spectra))


def parse_saved(roles: Sequence[Role], index: int, fields: Any) -> Stage:
    """As `kinds.parse`; but someone's own stage may be gone, or may have changed since."""
    installed = kinds.find(fields["kind"])
    if installed and kinds.is_built_in(installed):
        return kinds.parse(fields)
    with suppress(InputError):
        if installed and installed.role == roles[index]:
            return kinds.parse(fields)
    return Missing(fields, roles[index])


def missing_notices(stages: Sequence[Stage]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(stage.notice for stage in stages if isinstance(stage, Missing)))
