"""Serving the explorer: a page for each browser tab, and the `unweave-explorer` command."""

import argparse
import gc
import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlencode

import panel as pn
from tornado.websocket import WebSocketClosedError

from unweave import __version__
from unweave.errors import InputError

from . import lessons
from .jobs.errands import POOL
from .jobs.separation import compile_kernels
from .lessons import Lesson
from .state.setups import OPENING
from .state.takes import Draft, prepare
from .state.visitors import VISITORS
from .visit import Visit

_LOOPBACK = "127.0.0.1"


def page(offered: Sequence[Lesson] | None = None) -> pn.Column:
    """The explorer for one tab."""
    given = [(name, values[-1]) for name, values in pn.state.session_args.items()]
    visit, document = Visit(urlencode(given), offered), cast(Any, pn.state.curdoc)
    context = document.session_context

    def rest_if_closed() -> None:
        """Bokeh keeps a closed tab's session for a while, and the queue should not wait for it."""
        if visit.greeted and context.session and not context.session.connection_count:
            visit.page.close()

    visit.page.on_tick = rest_if_closed
    pn.state.on_session_destroyed(lambda _: visit.page.close())
    _warm_up()
    return visit.page.root


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(arguments)
    VISITORS.max_bytes = int(options.memory * 1e9)
    try:
        offered = lessons.in_folder(options.lessons) if options.lessons else lessons.bundled()
        if not offered:
            parser.error(f"There are no lessons in {options.lessons}. Put .toml files there.")
        hosts = ["localhost", _LOOPBACK, options.address]
        server = pn.serve(
            {"/": lambda: page(offered)},
            title="Unweave",
            address=options.address,
            port=options.port,
            websocket_origin=[f"{host}:{options.port}" for host in hosts] + options.allow_origin,
            location=False,
            show=not options.no_browser,
            start=False,
            verbose=False,
        )
    except InputError as error:
        parser.error(str(error))
    except OSError as error:
        parser.error(f"{error.strerror}. Choose another --port or --address.")
    _warm_up()
    logging.getLogger("asyncio").addFilter(_is_worth_logging)
    sys.setswitchinterval(3e-4)  # a run takes the GIL many times a step, and must not wait for it
    gc.freeze()  # Bokeh collects garbage whenever a tab closes, which would stall the others
    print(f"Unweave is at http://{options.address}:{options.port}/ (Ctrl-C stops it)", flush=True)
    server.run_until_shutdown()


@cache
def _warm_up() -> None:
    """Get the demo and the kernels ready in the background, once."""
    POOL.submit(prepare, Draft(OPENING))
    POOL.submit(compile_kernels)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Panel logs a traceback for each update that was on its way to a tab when it closed."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def _port(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 65535):
        raise argparse.ArgumentTypeError("give a whole number from 1 to 65535")
    return int(text)


def _gigabytes(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < 1e6:
            return float(text)
    raise argparse.ArgumentTypeError("give a number of gigabytes, such as 2 or 0.5")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("unweave-explorer", description="Open Unweave in a browser.")
    add = parser.add_argument
    add("--version", action="version", version=f"unweave {__version__}")
    add("--port", type=_port, default=5006, help="the port to listen on (default: 5006)")
    add(
        "--address",
        default=_LOOPBACK,
        help="the address to listen on (default: this computer only)",
    )
    add("--no-browser", action="store_true", help="do not open a browser")
    add(
        "--allow-origin",
        action="append",
        default=[],
        metavar="HOST[:PORT]",
        help="another name by which visitors reach this server; may be repeated",
    )
    add("--lessons", type=Path, metavar="DIR", help="offer the lessons in this folder")
    add(
        "--memory",
        type=_gigabytes,
        default=VISITORS.max_bytes / 1e9,
        metavar="GB",
        help="the most that is kept of visitors' runs and audio (default: %(default)g)",
    )
    return parser
