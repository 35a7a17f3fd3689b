"""tfwrap's environment variables, and the rules in force."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tfwrap.errors import TfwrapError, warn
from tfwrap.rules.discovery import RulesSource, named_files, rule_files
from tfwrap.terraform.unit import UNKNOWN_UNIT, Unit, find_unit, with_workspace
from tfwrap.terraform.workdir import Workdir

if TYPE_CHECKING:
    from tfwrap.rules.ruleset import RuleSet

MODES = ("suppress", "annotate", "off")


def mode() -> str:
    chosen = os.environ.get("TFWRAP_MODE") or MODES[0]
    if chosen not in MODES:
        raise TfwrapError(f'TFWRAP_MODE is "{chosen}"; it must be suppress, annotate or off')
    return chosen


def load_rules(
    workdir: Workdir, only: Sequence[str] = (), *, for_any_unit: bool = False, found: list[RulesSource] | None = None
) -> RuleSet:
    """The rules of the working directory's unit.

    `only` names the only files to read. `for_any_unit` leaves out every rule that has a `folder`.
    `found` is the result of `rule_files`, if the caller has it already.
    """
    from tfwrap.rules.reach import for_unit, read_source
    from tfwrap.rules.ruleset import RuleSet

    files = []
    if mode() != "off":
        unit = find_unit(workdir.path)
        if not unit.known and not named_files(only):
            warn(f"no rules apply, because {UNKNOWN_UNIT}")
        folder = unit.folder if unit.known and not for_any_unit else None
        sources = rule_files(workdir.path, only) if found is None else found
        files = [for_unit(read_source(source), source.path, folder) for source in sources]
    return RuleSet(files, may_hide=mode() == "suppress", locked_version=workdir.locked_version)


class ReportTargets:
    """Where the environment wants reports written, and the unit that they are about."""

    def __init__(self, workdir: Workdir) -> None:
        given, summary = os.environ.get("TFWRAP_REPORT", ""), os.environ.get("GITHUB_STEP_SUMMARY")
        if given and not given.lower().endswith((".json", ".md", "/")):
            raise TfwrapError(f"TFWRAP_REPORT is {given}; its name must end in .json or .md, or in / for a folder")
        switched_off = os.environ.get("TFWRAP_STEP_SUMMARY", "").lower() in ("off", "false", "no", "0")
        # A relative path leads from where tfwrap was called, whatever -chdir says, but never from Terragrunt's cache.
        called_in = find_unit(Path()) if given else None
        path = called_in.folder / given if called_in and called_in.cached else Path(given)
        self.folder = path if given.endswith("/") else None
        self.file = path if given and not self.folder else None
        self.step_summary = Path(summary) if summary and not switched_off else None
        self._workdir = workdir

    def __bool__(self) -> bool:
        return bool(self.file or self.folder or self.step_summary)

    @property
    def unit(self) -> Unit:
        return find_unit(self._workdir.path)

    @property
    def unit_name(self) -> str:
        return with_workspace(self.unit.name, self._workdir.workspace)

    @property
    def unit_key(self) -> str:
        """A later report replaces an earlier one only if they have this in common."""
        return with_workspace(str(self.unit.folder), self._workdir.workspace)
