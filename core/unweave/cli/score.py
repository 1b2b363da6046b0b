"""`unweave score`"""

import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from .. import audio, paper
from ..io.streams import pick
from ..scoring import score, score_table
from . import printing
from .outputs import for_paper


def main(options: Namespace) -> int:
    inputs = [*options.estimates, *options.reference, *filter(None, [options.mixture])]
    outputs = for_paper(options.paper, [], inputs, options.overwrite)

    def read(path: Path) -> tuple[Any, int]:
        return audio.spool([path], Path(tempfile.gettempdir()))

    estimates = [(path.name, *read(path)) for path in options.estimates]
    if options.split:
        estimates = [
            (f"{name}:{channel + 1}", pick(sound, [channel]), rate)
            for name, sound, rate in estimates
            for channel in range(sound.shape[1])
        ]
    names, sounds, rates = zip(*estimates, strict=True)
    references, reference_rates = zip(*map(read, options.reference), strict=True)
    mixture, rate = read(options.mixture) if options.mixture else (None, max(reference_rates))
    result = score(
        sounds,
        references,
        rate,
        mixture=mixture,
        estimate_rate=rates,
        reference_rate=reference_rates,
    )
    table = score_table(
        result,
        names if len(set(names)) == len(names) or options.split else options.estimates,
        options.reference,
    )
    print(table)
    for notice in (*result.notices, *["For SDRi, give --mixture."] * (mixture is None)):
        printing.tell(notice)
    if options.paper:
        outputs.write_texts(outputs.placed(lambda: paper.run_files(result, table)))
    return 0
