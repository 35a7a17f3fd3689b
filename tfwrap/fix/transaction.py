"""Editing the user's files: which ones may be edited, and undoing an edit on every way out unless it is kept."""

from __future__ import annotations

import os
import signal
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tfwrap.config.source import Source
from tfwrap.errors import TfwrapError, warn
from tfwrap.fix.permute import Orders, joined, pieces
from tfwrap.process.scratch import start_detached
from tfwrap.process.workdir import Workdir, repository_of
from tfwrap.units.terragrunt import cache_around


class Transaction:
    """A watcher process puts the bytes back if tfwrap is killed before it can."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._files = {source.path: source for source in sources if source.path}
        self._written = {path: source.data for path, source in self._files.items()}
        self._draft_suffix = f".tfwrap-{os.getpid()}"
        self._kept = False

    def __enter__(self) -> Transaction:
        self._require_untouched()
        reader, self._lifeline = os.pipe()
        self._watcher = start_detached(lambda: self._watch(reader))
        os.close(reader)
        return self

    def __exit__(self, *_: object) -> None:
        if not self._kept:
            self._restore()
        self._dismiss_watcher()

    def write(self, orders: Orders) -> None:
        """Make the files hold exactly these orders, whatever was written before."""
        self._require_untouched()
        for path, source in self._files.items():
            data = joined(source.data, pieces(source, orders))
            if Counter(data) != Counter(source.data):
                raise TfwrapError(f"the edit to {source.name} would do more than move text; please report this")
            if data != self._written[path]:
                try:
                    self._replace(path, data)
                except OSError as error:
                    raise TfwrapError(f"cannot write {source.name}: {error.strerror}") from None
                self._written[path] = data

    def keep(self) -> None:
        self._kept = True

    def _require_untouched(self) -> None:
        for path, source in self._files.items():
            if _read(path) != self._written[path]:
                raise TfwrapError(f"{source.name} was changed while tfwrap was at work; run `tfwrap fix` again")

    def _restore(self) -> None:
        for path, source in self._files.items():
            found = _read(path)
            if found == source.data:
                continue
            # Whatever is not the same bytes in another order is somebody's new work.
            if found is None or Counter(found) != Counter(source.data):
                warn(f"{source.name} is left as it is now, because something else has changed it")
                continue
            try:
                self._replace(path, source.data)
                warn(f"{source.name} is back as it was")
            except OSError as error:
                warn(f"cannot put {source.name} back in its old order: {error.strerror}")

    def _replace(self, path: Path, data: bytes) -> None:
        """In one step, so that no reader or crash meets half a file. Terraform ignores the hidden draft."""
        draft, old = self._draft(path), path.stat()
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), old.st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _draft(self, path: Path) -> Path:
        return path.with_name(f".{path.name}{self._draft_suffix}")

    def _watch(self, reader: int) -> None:
        # Stdout and stderr stay open: whoever reads them to their end then finds the files restored.
        os.close(self._lifeline)
        os.read(reader, 1)  # returns when tfwrap is gone
        for path in self._files:
            self._draft(path).unlink(missing_ok=True)
        self._restore()

    def _dismiss_watcher(self) -> None:
        os.kill(self._watcher, signal.SIGKILL)
        os.waitpid(self._watcher, 0)
        os.close(self._lifeline)


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def why_not_editable(source: Source, workdir: Workdir) -> str | None:
    if source.path is None:
        return "it is not set in a file"
    folders, root = source.path.parents, workdir.path.resolve()
    if cache_around(source.path.parent):
        return "the file is a copy in Terragrunt's cache"
    if (workdir.data_dir / "modules").resolve() in folders or any(folder.name == ".terraform" for folder in folders):
        return "the file belongs to a downloaded module"
    if repository := repository_of(root):
        if repository_of(source.path.parent) != repository:
            return "the file is outside this repository"
    elif root not in folders:
        return "the file is outside the working directory, which is in no Git repository"
    if not all(os.access(path, os.W_OK) for path in (source.path, source.path.parent)):
        return "the file is read-only"
    return None
