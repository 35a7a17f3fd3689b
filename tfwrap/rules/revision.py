"""Rules files as they stand at a Git revision."""

import io
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tfwrap.errors import RulesError
from tfwrap.terraform.unit import Unit


def files_at(revision: str, unit: Unit, paths: list[Path]) -> Iterator[tuple[Path, str, bytes]]:
    """The path, title and content of each of these files that the revision holds.

    Raises RulesError unless every one is either read or known to be absent.
    """
    if unit.repository is None:
        raise _unreadable(revision, f"{unit.folder} is not in a Git repository")
    names = {path.relative_to(unit.repository).as_posix(): path for path in paths}
    # To cat-file, a file that is absent and one that a partial clone cannot fetch are both "missing".
    listed = _git(revision, unit.repository, ["ls-tree", "-z", "--name-only", "--end-of-options", revision, *names])
    present = [name for name in names if os.fsencode(name) in listed.split(b"\0")]
    if not present:
        return
    request = os.fsencode("".join(f"{revision}:{name}\n" for name in present))
    answers = io.BytesIO(_git(revision, unit.repository, ["cat-file", "--batch", "--follow-symlinks"], request))
    for name in present:
        header = answers.readline().split()
        if len(header) != 3 or header[1] != b"blob":
            raise _unreadable(revision, f"its {name} is missing from this clone, or is no file in the repository")
        yield names[name], f"{revision}:{name}", answers.read(int(header[2]) + 1)[:-1]


def _git(revision: str, repository: Path, args: list[str], stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", "--literal-pathspecs", *args], cwd=repository, input=stdin, capture_output=True)
    except OSError as error:
        raise _unreadable(revision, f"git cannot be run: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").partition("\n")[0].removeprefix("fatal: ")
        if said.startswith(("Not a valid object name", "not a tree object")):
            said = f"the repository {repository} has no such revision; fetch it first"
        raise _unreadable(revision, said)
    return done.stdout


def _unreadable(revision: str, cause: str) -> RulesError:
    return RulesError(f"TFWRAP_RULES_REF is {revision}, which cannot be read: {cause}")
