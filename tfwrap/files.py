"""Replacing a file so that a crash leaves the old one whole."""

import os
from pathlib import Path


def write_atomically(path: Path, text: str, mode: int = 0o666, *, durable: bool = True) -> None:
    """An existing file keeps its permissions, and a link stays a link. Only a `durable` one outlives a power cut."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if path.exists():
                os.fchmod(file.fileno(), path.stat().st_mode)
            file.write(text.encode())
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
