"""tfwrap's environment variables, and the rules in force."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tfwrap.errors import TfwrapError, warn
from tfwrap.rules.discovery import named_files, rule_files
from tfwrap.terraform.unit import UNKNOWN_UNIT, find_unit
from tfwrap.terraform.workdir import Workdir

if TYPE_CHECKING:
    from tfwrap.rules.ruleset import RuleSet

MODES = ("suppress", "annotate", "off")


def mode() -> str:
    chosen = os.environ.get("TFWRAP_MODE") or MODES[0]
    if chosen not in MODES:
        raise TfwrapError(f'TFWRAP_MODE is "{chosen}"; it must be suppress, annotate or off')
    return chosen


def load_rules(workdir: Workdir, only: Sequence[str] = ()) -> RuleSet:
    """The rules of the working directory's unit. `only` names the only files to read."""
    from tfwrap.rules.reach import read_source
    from tfwrap.rules.ruleset import RuleSet

    files = []
    if mode() != "off":
        if not find_unit(workdir.path).known and not named_files(only):
            warn(f"no rules apply, because {UNKNOWN_UNIT}")
        files = [read_source(source) for source in rule_files(workdir.path, only)]
    return RuleSet(files, may_hide=mode() == "suppress", locked_version=workdir.locked_version)


class ReportTargets:
    """Where the environment wants reports written."""

    def __init__(self) -> None:
        file, summary = os.environ.get("TFWRAP_REPORT"), os.environ.get("GITHUB_STEP_SUMMARY")
        if file and not file.lower().endswith((".json", ".md")):
            raise TfwrapError(f"TFWRAP_REPORT is {file}; its name must end in .json or .md")
        switched_off = os.environ.get("TFWRAP_STEP_SUMMARY", "").lower() in ("off", "false", "no", "0")
        here = find_unit(Path())
        self.file = (here.folder if here.cached else Path()) / file if file else None
        self.step_summary = Path(summary) if summary and not switched_off else None

    def __bool__(self) -> bool:
        return bool(self.file or self.step_summary)
