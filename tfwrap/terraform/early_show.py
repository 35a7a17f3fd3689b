"""Running `show -json` while Terraform still prints the plan. The file is complete before the first line of it.

Terraform waits for this module, so what it needs later is imported later.
"""

import os
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from tfwrap.terraform.binary import marked_as_own
from tfwrap.terraform.process import POLL_SECONDS, Terraform, environment


class EarlyShow:
    """`look` is called while Terraform runs, and `finish` when it has ended. Neither raises.

    `is_wanted` is asked once, when the file is complete. Unless `is_written`, a file that exists now is an older plan.
    """

    def __init__(self, terraform: Terraform, operand: str, is_wanted: Callable[[], bool], *, is_written: bool) -> None:
        self.printed: bytes | None = None  # the JSON, if it was wanted, came, and is that of the file as it is now
        self._terraform, self._operand, self._is_wanted = terraform, operand, is_wanted
        self._path = Path(terraform.chdir or "", operand)
        self._seen = None if is_written else self._version()
        self._asked = False
        self._child: subprocess.Popen[bytes] | None = None
        self._forwarding = ExitStack()

    def look(self) -> None:
        if self._asked or self._terraform.signals.received or (version := self._version()) == self._seen:
            return
        self._seen = version
        with suppress(Exception):  # Whatever fails here fails again when the plan is read, under the guard.
            import zipfile

            self._asked = self._path.is_file() and zipfile.is_zipfile(self._path)
            if self._asked and self._is_wanted():
                self._seen = self._version()  # It may have become complete only a moment ago.
                with self._terraform.signals.undelivered():
                    self._start()

    def finish(self) -> None:
        if self._child:
            with suppress(Exception), self._child, self._forwarding:
                self._wait_for(self._child)

    def _wait_for(self, child: subprocess.Popen[bytes]) -> None:
        from tfwrap.terraform.queries import READING, from_first_brace
        from tfwrap.terraform.spinner import Spinner

        output, ended, signals = None, False, self._terraform.signals
        # Even after a signal it is waited for: killing it would leave its providers running.
        with signals.postponed(), Spinner(READING) as spinner:
            while output is None and not ended:
                spinner.tick()
                # Its end is followed by one last read, since a daemon that it has left could hold the pipe open.
                ended = child.poll() is not None
                with suppress(subprocess.TimeoutExpired):
                    output, _ = child.communicate(timeout=POLL_SECONDS)
        if output and child.returncode == 0 and self._version() == self._seen:
            self.printed = from_first_brace(output)

    def _start(self) -> None:
        from tfwrap.terraform.queries import collector_setting

        binary = self._terraform.binary
        args = self._terraform.with_chdir(["show", "-json", "-no-color", self._operand])
        env = environment(inner=True) | {"CHECKPOINT_DISABLE": "1"} | collector_setting(self._terraform, self._operand)
        if self._terraform.signals.received:
            return
        self._child = subprocess.Popen(
            [binary, *args],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=marked_as_own(env, binary, args),
        )
        self._forwarding.enter_context(self._terraform.signals.forwarding_to(self._child))

    def _version(self) -> tuple[int, int, int] | None:
        try:
            status = os.stat(self._path)
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns
