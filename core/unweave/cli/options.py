"""The commands and their options."""

import argparse
from pathlib import Path

from .. import __version__


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="unweave",
        description="Separate the sources in a recording made with two or more microphones.",
        epilog="The interactive explorer is a command of its own: unweave-explorer.",
    )
    parser.add_argument("--version", action="version", version=f"unweave {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in (
        ("separate", "Write each source of a recording as an audio file.", _separate_options),
        ("sweep", "Score settings over a grid, and say which wins.", _sweep_options),
        ("tune", "Search a recipe's settings, and check the gain on other scenes.", _tune_options),
        ("score", "Score the sources of any program against references.", _score_options),
        ("report", "Turn saved runs into one HTML page, to see and hear.", _report_options),
        ("recipe", "List the presets, or print one as JSON to edit.", _recipe_options),
    ):
        add_options(commands.add_parser(name, help=summary, description=summary))
    return parser


def _separate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="the mixture, a file per microphone, or a saved run; - is standard input",
    )
    add("--room", metavar="JSON", help="simulate a room in place of FILE, as in '{\"talkers\": 3}'")
    add(
        "--voice",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "FILE"),
        help="a clip for a talker of that room",
    )
    add("--crop", nargs=2, type=float, metavar=("FROM", "TO"), help="separate only these seconds")
    add("--stop-after", type=int, metavar="N", help="end the run after N steps")
    add("--sources", type=int, metavar="N", help="how many talkers there are (default: count them)")
    add("--out", type=Path, required=True, metavar="DIR", help="folder for source_1.wav and so on")
    _run_options(parser)
    add(
        "--reference",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="FILE",
        help="the true sources, to score the result against",
    )
    add(
        "--format",
        choices=("float", "wav16", "wav24", "flac16", "flac24"),
        default="float",
        help="16- or 24-bit WAV or FLAC, in place of 32-bit float WAV",
    )
    add("--dry", action="store_true", help="also write each voice in mono without reverberation")
    add("--parts", action="store_true", help="also write each source's early and late parts")
    add("--save", type=Path, metavar="FILE", help="save the whole run, for the explorer to open")
    add("--curves", type=Path, metavar="FILE", help="write each iteration's figures as CSV")
    _output_options(parser)


def _sweep_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--vary",
        nargs="+",
        action="append",
        default=[],
        metavar=("SETTING", "VALUE"),
        help="any number of times, as in: --vary rt60 0.2 0.4 --vary lags 2 2,4",
    )
    add("--out", type=Path, required=True, metavar="FILE", help="the CSV file to write or resume")
    add(
        "--baseline",
        nargs=2,
        action="append",
        default=[],
        metavar=("SETTING", "VALUE"),
        help="what to compare with (default: the recipe's own values, or else the first)",
    )
    add("--best", type=Path, metavar="FILE", help="write the winning recipe, if there is one")
    _study_options(parser)


def _tune_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="for the best recipe, as JSON")
    add("--trials", type=int, metavar="N", help="how many recipes to try (default: 60)")
    add("--minutes", type=float, metavar="M", help="the most that the study may take")
    add(
        "--max-run-seconds",
        type=float,
        metavar="S",
        help="drop recipes that take longer on a scene",
    )
    add(
        "--search",
        nargs="+",
        metavar="SETTING",
        help="change only these, as in: --search mu widths",
    )
    add("--held-out", type=int, metavar="N", help="how many scenes to hold back (default: a third)")
    add("--sampler", choices=("tpe", "random"), default="tpe", help="how trials are chosen")
    add("--study", type=Path, metavar="FILE", help="keeps the progress (default: beside --out)")
    add("--parallel", type=int, metavar="N", help="trials at a time on Dask (default: up to 8)")
    _study_options(parser)


def _study_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folders",
        nargs="*",
        type=Path,
        metavar="SCENE",
        help=(
            "a folder with mixture.wav, source_1.wav and so on, or a folder or zip of such folders"
        ),
    )
    add(
        "--measure",
        default="sdr",
        metavar="NAME",
        help="sdr (default), sdri, sir, sar, si_sdr or stoi",
    )
    _run_options(parser)
    add(
        "--sources",
        type=int,
        metavar="N",
        help="how many to separate (default: as known, or counted)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    _output_options(parser)
    add = parser.add_argument_group(
        "scenes to make, which is the default without a SCENE"
    ).add_argument
    add("--rooms", type=int, metavar="N", help="add N scenes, each with other positions and speech")
    add("--responses", type=Path, metavar="DIR|ZIP", help="measured impulse responses for them")
    add("--clips", type=Path, metavar="DIR|ZIP", help="their speech (default: the bundled voices)")
    add("--talkers", type=int, default=3, metavar="N", help="in each (default: 3)")
    add("--microphones", type=int, default=2, metavar="N", help="in each (default: 2)")
    add("--duration", type=float, metavar="S", help="of each, in seconds")
    add("--snr", type=float, metavar="DB", help="add noise this far below the talkers")
    add("--diffuse", action="store_true", help="that noise comes from all around")
    add("--turns", action="store_true", help="the talkers take turns")


def _score_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("estimates", nargs="+", type=Path, metavar="ESTIMATE", help="a file for each source")
    add(
        "--reference",
        nargs="+",
        action="extend",
        required=True,
        type=Path,
        metavar="FILE",
        help="the true sources, in any order",
    )
    add("--mixture", type=Path, metavar="FILE", help="what was separated, for the improvement SDRi")
    add("--split", action="store_true", help="each channel of an ESTIMATE is a source of its own")
    _output_options(parser)


def _report_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=Path, metavar="RUN", help="a .unweave file")
    add("--out", type=Path, required=True, metavar="FILE", help="the HTML file to write")
    add("--title", default="", metavar="TEXT", help="of the page (default: the run's name)")
    add("--overwrite", action="store_true", help="replace that file")


def _output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--paper", type=Path, metavar="DIR", help="write tables, plots and a methods paragraph")
    add("--overwrite", action="store_true", help="replace the files of an earlier run")


def _recipe_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME|FILE", help="a preset, or a recipe file to check")
    _setting_options(parser)
    add("--sources", type=int, default=3, metavar="N", help="to suit N sources (default: 3)")
    add("--microphones", type=int, default=2, metavar="N", help="to suit N channels (default: 2)")
    add("--settings", action="store_true", help="list what can be swept, in place of the JSON")


def _run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--recipe", default="default", metavar="NAME|FILE", help="a preset, or a JSON recipe")
    _setting_options(parser)
    add("--seed", type=int, default=0, metavar="N", help="for the random start (default: 0)")
    add("--quiet", action="store_true", help="show no progress bar")


def _setting_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--lags", type=_lags, metavar="2,4", help="the lags, in frames")
    add(
        "--set",
        nargs=2,
        action="append",
        default=[],
        metavar=("SETTING", "VALUE"),
        help="change the recipe, as in: --set mu 4 --set stage1.iterations 10",
    )


def _lags(text: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, text.replace(",", " ").split()))
    except ValueError:
        raise argparse.ArgumentTypeError("give whole numbers with commas, such as 2,4") from None
