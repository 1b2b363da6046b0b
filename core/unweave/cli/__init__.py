"""The `unweave` command. Each subcommand is imported only to run it, so help comes at once."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from .. import __version__
from ..errors import InputError
from .signals import exit_on_signals


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whose encoding may lack μ, or a file's name
            stream.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        with exit_on_signals():
            status: int = import_module(f"unweave.cli.{options.command}").main(options)
            return status
    except InputError as error:
        message = str(error)
    except BrokenPipeError:  # whoever read the output has seen enough
        return 1
    except OSError as error:
        message = (
            f"The output cannot be written: {error.strerror or error}. Make room on the disk, or "
            "choose a place that you may write to."
        )
    except MemoryError:
        message = "There is not enough memory. Use a shorter recording or fewer channels."
    print(f"unweave: {message}", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="unweave",
        description="Separate the sources in a recording made with two or more microphones.",
        epilog="The interactive explorer is a command of its own: unweave-explorer.",
    )
    parser.add_argument("--version", action="version", version=f"unweave {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in (
        ("separate", "Write each source of a recording as an audio file.", _separate_options),
        ("sweep", "Score one or two settings over a grid, as CSV.", _sweep_options),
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
    add("--overwrite", action="store_true", help="replace the files of an earlier run")


def _sweep_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folders",
        nargs="*",
        type=Path,
        metavar="FOLDER",
        help="a scene: mixture.wav with source_1.wav and so on (default: one simulated room)",
    )
    add(
        "--vary",
        nargs="+",
        action="append",
        required=True,
        metavar=("SETTING", "VALUE"),
        help="once or twice, as in: --vary rt60 0.2 0.4 --vary lags 2 2,4",
    )
    add("--out", type=Path, required=True, metavar="FILE", help="the CSV file to write or resume")
    _run_options(parser)
    add(
        "--sources",
        type=int,
        metavar="N",
        help="how many to separate (default: as known, or counted)",
    )
    add("--rooms", type=int, metavar="N", help="add N simulated rooms, each with other speech")
    add("--talkers", type=int, default=3, metavar="N", help="in each room (default: 3)")
    add("--microphones", type=int, default=2, metavar="N", help="in each room (default: 2)")
    add("--scheduler", metavar="ADDRESS", help="run the cells on this Dask scheduler")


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
