"""Ending a command on Ctrl-C or a request to terminate.

The process exits from the handler. An exception could be lost in a callback of libsndfile or LLVM,
and the command would go on with a file that was read or written in part.
"""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from types import FrameType

from ..io.files import remove_unfinished

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def exit_on_signals() -> AbstractContextManager[None]:
    return _handling(_exit)


def ignore_signals() -> AbstractContextManager[None]:
    return _handling(signal.SIG_IGN)


@contextmanager
def _handling(handler: Callable[[int, FrameType | None], None] | int) -> Iterator[None]:
    heeded = [each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN]  # as by nohup
    before = {each: signal.signal(each, handler) for each in heeded}
    try:
        yield
    finally:
        for each, previous in before.items():
            signal.signal(each, previous)


def _exit(number: int, _: FrameType | None) -> None:
    with suppress(OSError):  # the terminal has gone
        os.write(2, b"\nunweave: Interrupted.\n")
    remove_unfinished()
    os._exit(128 + number)
