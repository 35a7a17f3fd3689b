"""The plan files and text that users hand to tfwrap's own commands."""

import sys
from pathlib import Path
from typing import NamedTuple

from tfwrap.errors import PlanError, TfwrapError
from tfwrap.judge.judgement import Judgement, judge
from tfwrap.plan.json_reader import NEWER_FORMAT, load_plan
from tfwrap.plan.json_text import EncryptedPlanError, check_size
from tfwrap.plan.model import Plan
from tfwrap.plantext.text import PlanText
from tfwrap.process.cloud import bookmark_json, is_bookmark
from tfwrap.process.workdir import Workdir
from tfwrap.rules.ruleset import RuleSet
from tfwrap.units.terragrunt import cache_of_unit

ZIP_MAGIC = b"PK\x03\x04"


class PlanInput(NamedTuple):
    plan: Plan
    saved: bytes | None  # the saved plan's file; None if JSON was given
    made_in: Workdir

    def judged(
        self, rules: RuleSet, text: PlanText | None = None, *, check_values: bool = False
    ) -> tuple[Judgement, list[str]]:
        """The judgement, with a second plan where that could hide more, and the lines to say on stderr."""
        judgement, notice = judge(self.plan, rules, text, check_values=check_values), None
        if judgement.knock_on_proof.to_undo:
            from tfwrap.replan.second_plan import hide_knock_ons_in_review

            judgement, notice = hide_knock_ons_in_review(judgement, self.saved, initialised(self.made_in))
        return judgement, [line for line in (self.plan.newer_format and NEWER_FORMAT, notice) if line]


def read_plan_input(name: str, workdir: Workdir, *, refreshed: bool = True) -> Plan:
    return open_plan(name, workdir, refreshed=refreshed).plan


def open_plan(name: str, workdir: Workdir, *, refreshed: bool = True, made_in: Workdir | None = None) -> PlanInput:
    """A saved plan, its JSON, or `-`. Only a saved plan needs Terraform, which runs in `made_in` or else `workdir`."""
    data, home = _read(name, workdir), made_in or workdir
    try:
        if data.startswith(ZIP_MAGIC) or (name != "-" and is_bookmark(workdir.path / name)):
            return PlanInput(_read_saved(data, home, refreshed), data, home)
        try:
            return PlanInput(load_plan(data, refreshed=refreshed), None, home)
        except EncryptedPlanError as encrypted:
            try:
                return PlanInput(_read_saved(data, home, refreshed), data, home)
            except TfwrapError:
                raise encrypted from None
    except PlanError as error:
        raise PlanError(f"{_title(name)}: {error}") from None


def initialised(workdir: Workdir) -> Workdir:
    """Where Terraform has its providers and backend for this folder: under Terragrunt, in the cache."""
    cache = cache_of_unit(workdir.path.resolve())
    return Workdir(cache) if cache else workdir


def read_text_input(name: str, workdir: Workdir) -> str:
    text = _read(name, workdir).decode("utf-8-sig", "surrogateescape")
    if "\0" in text[:200]:
        raise PlanError(f"{_title(name)}: the plan's text is not UTF-8; save it in that encoding")
    # In a file with mixed line ends, each CRLF is part of a value.
    return text.replace("\r\n", "\n") if text.count("\r\n") == text.count("\n") else text


def _title(name: str) -> str:
    return "standard input" if name == "-" else name


def _read(name: str, workdir: Workdir) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read()
    path: Path = workdir.path / name
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise TfwrapError(f"cannot read {name}: {error.strerror}") from None


def _read_saved(saved_plan: bytes, workdir: Workdir, refreshed: bool) -> Plan:
    """Through a private copy, since the plan may have come down a pipe."""
    from tfwrap.plan.saved import read_saved_plan
    from tfwrap.process.scratch import Scratch
    from tfwrap.process.terraform import terraform_in

    with terraform_in(initialised(workdir)) as terraform, Scratch() as scratch:
        copy = scratch.path / "plan"
        try:
            copy.write_bytes(saved_plan)
        except OSError as error:
            raise TfwrapError(f"cannot copy the plan to the temp folder: {error.strerror}") from None
        if is_bookmark(copy):
            return load_plan(bookmark_json(terraform, str(copy), []), refreshed=refreshed)
        return read_saved_plan(terraform, str(copy), refreshed=refreshed)
