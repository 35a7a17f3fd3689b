"""A private folder for plan files, which hold secrets. It is removed on every way out."""

from __future__ import annotations

import os
import select
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from tfwrap.terraform.arguments import NotWrappableError
from tfwrap.terraform.detached import signals_blocked, start_detached

LEAST_FREE_BYTES = 1 << 18
POLL_SECONDS = 0.02


class Scratch:
    """A janitor process removes the folder if tfwrap is killed, or hands over to the final apply."""

    def __enter__(self) -> Scratch:
        self._kept, parent = False, os.getpid()
        with signals_blocked():  # a signal must not come between the folder and its janitor
            try:
                self.path = Path(tempfile.mkdtemp(prefix="tfwrap-")).absolute()
            except OSError as error:
                raise NotWrappableError(f"no private folder can be made in the temp folder: {error.strerror}") from None
            self._janitor = start_detached(lambda: _remove_after(parent, self.path))
        return self

    def __exit__(self, *_: object) -> None:
        if not self._kept:
            with signals_blocked():
                shutil.rmtree(self.path, ignore_errors=True)
                os.kill(self._janitor, signal.SIGKILL)
                os.waitpid(self._janitor, 0)

    def keep_until_process_ends(self) -> None:
        self._kept = True

    def require_room(self) -> None:
        if shutil.disk_usage(self.path).free < LEAST_FREE_BYTES:
            raise NotWrappableError(f"the temp folder {self.path.parent} is full")


def _remove_after(parent: int, folder: Path) -> None:
    # Stderr stays open: whoever reads it to its end then finds the folder gone.
    os.closerange(0, 2)
    os.closerange(3, 256)
    _wait_for_exit(parent)
    shutil.rmtree(folder, ignore_errors=True)


def _wait_for_exit(parent: int) -> None:
    exited = []
    with suppress(AttributeError, OSError):  # only Linux can wait without polling
        exited.append(os.pidfd_open(parent))
    while os.getppid() == parent and not select.select(exited, [], [], None if exited else POLL_SECONDS)[0]:
        pass
