"""Finding the rule files of a unit, on disk or at a Git revision. Terraform waits for this module's imports."""

from __future__ import annotations

import io
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import platformdirs

from tfwrap.errors import RulesError, TfwrapError
from tfwrap.settings import named_files, pinned_revision
from tfwrap.units.unit import UNKNOWN_UNIT, Unit, find_unit

PROJECT_FILE = ".tfwrap.toml"


class RulesSource:
    """A rules file on disk or, with `content`, one that Git holds for that path."""

    def __init__(self, path: Path, title: str | None = None, content: bytes | None = None) -> None:
        self.path = path
        self.title = title or str(path)
        self.content = content


def rule_files(workdir: Path, only: Sequence[str] = ()) -> list[RulesSource]:
    """The files for the working directory's unit, nearest first.

    `only`, or else TFWRAP_CONFIG, names the only files to read. Otherwise an unknown unit has none, not even the
    user's, which its repository might overrule.
    """
    if named := (only or named_files()):
        return [RulesSource(Path(name)) for name in named]
    unit = find_unit(workdir)
    if not unit.known:
        return []
    if revision := pinned_revision():
        found = files_at(revision, unit, _project_files(unit))
        return [RulesSource(path, title, content) for path, title, content in found]
    return [RulesSource(path) for path in (*_project_files(unit), user_file()) if os.path.lexists(path)]


def unit_file(workdir: Path) -> Path:
    """The unit's own rules file, which need not exist."""
    unit = find_unit(workdir)
    if not unit.known:
        raise TfwrapError(f"there is no place for rules, because {UNKNOWN_UNIT}")
    return (unit.folder if unit.cached else workdir) / PROJECT_FILE


def why_not_in_force(path: Path) -> str | None:
    """Why rules written to this file of the unit would not be read; None if they would."""
    if named := named_files():
        listed = path.resolve() in [Path(name).resolve() for name in named]
        return None if listed else f"TFWRAP_CONFIG does not name {path}, so its rules are not in force"
    if revision := pinned_revision():
        return f"TFWRAP_RULES_REF is set, so the rules in {path} are not in force until {revision} has them"
    return None


def user_file() -> Path:
    return platformdirs.user_config_path("tfwrap") / "config.toml"


def _project_files(unit: Unit) -> list[Path]:
    return [folder / PROJECT_FILE for folder in unit.folders_up]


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
