"""`unweave report`"""

from argparse import Namespace

from ..handout import report
from ..saved import load
from . import printing
from .outputs import for_paper


def main(options: Namespace) -> int:
    outputs = for_paper(None, [options.out], options.runs, options.overwrite)
    runs = [load(path) for path in options.runs]
    named = (
        run._replace(name=run.name or path.stem)
        for run, path in zip(runs, options.runs, strict=True)
    )
    outputs.write_texts({options.out: report(named, options.title)})
    printing.tell(f"Wrote '{options.out}', {options.out.stat().st_size / 1e6:.1f} MB.")
    return 0
