"""The `unweave` command. Each subcommand is imported only to run it, so help comes at once."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import InputError
from .options import command_line
from .signals import exit_on_signals


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whose encoding may lack μ, or a file's name
            stream.reconfigure(errors="backslashreplace")
    options = command_line().parse_args(arguments)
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
