"""A process that outlives tfwrap, to clean up after it."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def start_detached(work: Callable[[], None]) -> int:
    """Fork, and return the child's id once neither the terminal nor a signal to tfwrap's group can reach it."""
    reader, writer = os.pipe()
    with signals_blocked():  # the child inherits the block, and keeps it
        if not (child := os.fork()):
            try:
                os.setsid()
                os.close(reader)
                os.close(writer)
                work()
            finally:
                os._exit(0)
        os.close(writer)
        os.read(reader, 1)  # returns when the child has closed its end
        os.close(reader)
    return child


@contextmanager
def signals_blocked() -> Iterator[None]:
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
