"""Terragrunt's cache, which is all that tells which unit a call belongs to: Terragrunt passes on no variable.

It runs Terraform in DOWNLOAD_DIR/HASH_OF_UNIT/HASH_OF_SOURCE/MODULE. That layout is undocumented. A folder counts as
the unit only if its path has that hash, so a search can fail, but it cannot name the wrong unit.
"""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from tfwrap.process.workdir import repository_of

DEFAULT_DOWNLOAD_DIR = ".terragrunt-cache"
_HASH = r"[\w-]{27}"
NEVER_UNITS = (".git", ".terraform", DEFAULT_DOWNLOAD_DIR, "node_modules")
_MOST_FOLDERS = 50_000  # for each tree searched, which could be a home folder
_MOST_CALLERS = 5


def cache_around(folder: Path) -> Path | None:
    """The DOWNLOAD_DIR/HASH_OF_UNIT that holds this absolute folder, if any."""
    for source in (folder, *folder.parents):
        if (
            len(source.name) == len(source.parent.name) == 27
            and re.fullmatch(_HASH * 2, source.name + source.parent.name)
            and (source.parent.parent.name == DEFAULT_DOWNLOAD_DIR or (source / ".terragrunt-source-version").exists())
        ):
            return source.parent
    return None


def unit_of_cache(cache: Path) -> Path | None:
    """Looks beside the cache, then wherever Terragrunt may have been started, then through those repositories."""
    starts = list(dict.fromkeys(_starts(cache)))
    for folder in _candidates(starts, cache.parent):
        if _hash(folder) == cache.name:
            return Path(folder).resolve()
    return None


def cache_of_unit(unit: Path) -> Path | None:
    """The folder in which Terragrunt last ran Terraform for this unit, if that is the default or TG_DOWNLOAD_DIR."""
    if not (unit / "terragrunt.hcl").exists():
        return None
    downloads = Path(os.environ.get("TG_DOWNLOAD_DIR") or unit / DEFAULT_DOWNLOAD_DIR)
    shell = Path(os.environ.get("PWD", "."))
    spellings = {str(unit), os.path.normpath(shell / os.path.relpath(unit, shell.resolve()))}
    # Terragrunt writes the manifest anew on each run, in the module's folder.
    manifests = [
        found for path in spellings for found in downloads.glob(f"{_hash(path)}/**/.terragrunt-module-manifest")
    ]
    return max(manifests, key=lambda found: found.stat().st_mtime_ns).parent if manifests else None


def _hash(folder: str) -> str:
    import base64
    import hashlib

    digest = hashlib.sha1(os.fsencode(folder), usedforsecurity=False).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def _starts(cache: Path) -> Iterator[str]:
    """Terragrunt hashes a path as it was spelled, links and all, and leaves PWD as it found it."""
    yield str(cache.parent.parent)
    yield from _named_by(os.environ.get("PWD", ""), [])
    # A shell script between Terragrunt and tfwrap resets PWD. Linux still shows where the callers are.
    process = os.getppid()
    with suppress(OSError):
        for _ in range(_MOST_CALLERS):
            about = Path("/proc", str(process))
            yield from _named_by(os.readlink(about / "cwd"), os.fsdecode((about / "cmdline").read_bytes()).split("\0"))
            process = int((about / "stat").read_bytes().rpartition(b")")[2].split()[1])


def _named_by(current: str, args: list[str]) -> Iterator[str]:
    words = [word for arg in args for word in arg.split("=", 1)]
    named = [value for flag, value in pairwise(words) if flag.lstrip("-") == "working-dir"]
    for folder in (*named, os.environ.get("TG_WORKING_DIR", ""), ""):
        path = os.path.normpath(os.path.join(current, folder))
        if os.path.isabs(path) and not cache_around(Path(path)):
            yield path


def _candidates(starts: list[str], downloads: Path) -> Iterator[str]:
    yield from starts
    repositories = filter(None, (repository_of(Path(start)) for start in starts))
    # The folder above the cache is searched only as part of a repository: it may be all of /tmp.
    trees = [*starts[1:2], *map(str, repositories), *starts[2:]]
    for tree in dict.fromkeys(trees):
        yield from islice(_folders_under(tree, str(downloads)), _MOST_FOLDERS)


def _folders_under(top: str, downloads: str) -> Iterator[str]:
    """Shallow ones first."""
    waiting = deque([top])
    while waiting:
        yield (folder := waiting.popleft())
        with suppress(OSError), os.scandir(folder) as entries:
            waiting.extend(
                entry.path
                for entry in entries
                if entry.is_dir(follow_symlinks=False) and entry.name not in NEVER_UNITS and entry.path != downloads
            )
