"""Which rules files apply to a unit."""

import os
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from tfwrap.errors import TfwrapError
from tfwrap.terraform.unit import UNKNOWN_UNIT, Unit, find_unit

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
    if named := named_files(only):
        return [RulesSource(Path(name)) for name in named]
    unit = find_unit(workdir)
    if not unit.known:
        return []
    if revision := pinned_revision():
        from tfwrap.rules.revision import files_at

        found = files_at(revision, unit, _project_files(unit))
        return [RulesSource(path, title, content) for path, title, content in found]
    return [RulesSource(path) for path in (*_project_files(unit), user_file()) if os.path.lexists(path)]


def named_files(only: Sequence[str] = ()) -> Sequence[str]:
    return only or [name for name in os.environ.get("TFWRAP_CONFIG", "").split(os.pathsep) if name]


def pinned_revision() -> str | None:
    return os.environ.get("TFWRAP_RULES_REF") or None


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
