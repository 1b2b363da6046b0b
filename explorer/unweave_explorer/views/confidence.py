"""What stands in for the SDR plot where there are no references."""

from collections.abc import Iterator

from unweave import Result
from unweave.confidence import DOUBTFUL

from .. import palette
from ..components.controls import Control, text
from .base import View


class Confidence(View):
    watches = ("trace", "shown", "job", "woken")
    layout = "confidence"

    def controls(self) -> Iterator[Control]:
        if not (result := self._result):
            yield text("about", "Shown when the run ends or pauses. For SDR, add references.")
            return
        rows = [
            {"text": f"Source {n + 1}", "value": float(value), "colour": palette.SOURCES[n]}
            for n, value in enumerate(result.confidence)
        ]
        yield Control("meters", "confidence", rows=rows, low=DOUBTFUL, warning="doubtful")
        doubt = "A doubtful source probably holds other sound too. " * bool(result.doubtful.any())
        yield text("about", f"{doubt}For SDR, add references.")

    @property
    def _result(self) -> Result | None:
        """That of the run in the plots, unless it is scored or has gone on since."""
        shown, trace, job = self.session.shown, self.session.trace, self.session.job
        if not (shown and trace) or trace.scored or (job and not job.paused):
            return None
        return shown.result if len(shown.result.steps) == len(trace.steps) else None
