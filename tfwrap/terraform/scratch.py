"""A private folder for plan files, which hold secrets. It is removed on every way out."""

from __future__ import annotations

import os
import select
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfwrap.terraform.arguments import NotWrappableError

LEAST_FREE_BYTES = 1 << 18
POLL_SECONDS = 0.02


class Scratch:
    """A janitor process removes the folder if tfwrap is killed, or hands over to the final apply."""

    def __enter__(self) -> Scratch:
        self._kept = False
        with _signals_blocked():
            try:
                self.path = Path(tempfile.mkdtemp(prefix="tfwrap-")).absolute()
            except OSError as error:
                raise NotWrappableError(f"no private folder can be made in the temp folder: {error.strerror}") from None
            self._janitor = _start_janitor(self.path)
        return self

    def __exit__(self, *_: object) -> None:
        if not self._kept:
            with _signals_blocked():
                shutil.rmtree(self.path, ignore_errors=True)
                os.kill(self._janitor, signal.SIGKILL)
                os.waitpid(self._janitor, 0)

    def keep_until_process_ends(self) -> None:
        self._kept = True

    def require_room(self) -> None:
        if shutil.disk_usage(self.path).free < LEAST_FREE_BYTES:
            raise NotWrappableError(f"the temp folder {self.path.parent} is full")


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """A signal must not come between the folder and its janitor. The janitor inherits the block, and keeps it."""
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _start_janitor(folder: Path) -> int:
    parent = os.getpid()
    if janitor := os.fork():
        return janitor
    try:
        os.setsid()  # out of reach of the terminal, and of signals to the group
        # Stderr stays open: whoever reads it to its end then finds the folder gone.
        os.closerange(0, 2)
        os.closerange(3, 256)
        _wait_for_exit(parent)
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        os._exit(0)


def _wait_for_exit(parent: int) -> None:
    exited = []
    with suppress(AttributeError, OSError):  # only Linux can wait without polling
        exited.append(os.pidfd_open(parent))
    while os.getppid() == parent and not select.select(exited, [], [], None if exited else POLL_SECONDS)[0]:
        pass
