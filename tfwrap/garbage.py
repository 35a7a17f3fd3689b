"""Pausing the garbage collector, which finds nothing in a plan and would double the time spent on one."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the next collection would walk all that was built meanwhile
        gc.enable()
