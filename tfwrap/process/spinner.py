"""A spinner for slow inner calls. It shows only on a terminal, and leaves nothing behind."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack

DELAY_SECONDS = 0.25


class Spinner(ExitStack):
    def __init__(self, message: str) -> None:
        super().__init__()
        self._message = message
        self._due: float | None = time.monotonic() + DELAY_SECONDS if os.isatty(1) and os.isatty(2) else None

    def tick(self) -> None:
        """Starts it once the wait is long enough to notice."""
        if self._due is not None and time.monotonic() >= self._due:
            self._due = None
            from rich.console import Console

            console = Console(stderr=True, no_color=True)
            self.enter_context(console.status(self._message))
            console.show_cursor()  # or Ctrl-Z would leave the shell without one
