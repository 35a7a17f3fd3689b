"""From a saved plan to a Plan: read from the file itself where that is certain, or else from `show -json`.

Terraform waits for all that this module imports, so the readers are imported only once it runs.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.errors import PlanError, TfwrapError
from tfwrap.terraform.early_show import EarlyShow
from tfwrap.terraform.process import Terraform
from tfwrap.wrap.session import Session

if TYPE_CHECKING:
    from tfwrap.plan.model import Plan
    from tfwrap.terraform.queries import Release


class PlanSource(NamedTuple):
    """Where the values behind a plan's text come from."""

    read: Callable[[], Plan]  # called at most once, and only if the text needs it; raises PlanError
    file: str | None = None  # the saved plan, relative to the working directory; None for a remote run
    prepare: Callable[[], None] = lambda: None  # called now and then while Terraform prints the plan
    finish_preparing: Callable[[], None] = lambda: None


def saved_plan(session: Session, plan_file: str) -> PlanSource:
    """A plan that is saved with the arguments of this call, or that `show` or `apply` was given."""
    source = _SavedPlan(session, plan_file)
    return PlanSource(source.read, plan_file, source.prepare, source.early.finish)


def read_saved_plan(
    terraform: Terraform,
    plan_file: str,
    variables: Sequence[str] = (),
    *,
    refreshed: bool,
    lazily: bool = False,
    with_defaults: bool = False,
    printed: bytes | None = None,
) -> Plan:
    """The one way in which a saved plan is read. Raises PlanError.

    `plan_file` is relative to the working directory. `variables` are the -var and -var-file words that `show` may need,
    and `printed` is its JSON, if that is at hand.

    `lazily` reads the file itself, and leaves `show -json` until the plan is asked for what the file lacks. So the file
    must stay for as long as the plan's values or configuration are used, and this binary must have written or shown
    it. The variables that were left at their defaults are then missing, unless `with_defaults` is set.
    """
    from tfwrap.plan.json_reader import load_plan
    from tfwrap.terraform.queries import show_json

    path = Path(terraform.chdir or "", plan_file)
    if not os.path.isfile(path):
        raise PlanError(f"{plan_file} cannot be read back")

    def shown() -> Plan:
        return load_plan(printed or show_json(terraform, _operand(plan_file), list(variables)), refreshed=refreshed)

    if printed or not (lazily and _may_read_files()):
        return shown()
    from tfwrap.plan.file_reader import load_plan_file

    return load_plan_file(path, shown, refreshed=refreshed, with_defaults=with_defaults)


def describe_reader(release: Release | None) -> str:
    """How the saved plans of this binary are read. Raises TfwrapError."""
    from tfwrap.terraform.plan_message import is_tested

    if not _may_read_files():
        return "`show -json`, because TFWRAP_READER is json"
    if release and is_tested(release.product, release.title.partition(" v")[2]):
        return "the plan file itself, and `show -json` for what that lacks"
    return "`show -json`, because tfwrap does not read this version's plan files"


def _may_read_files() -> bool:
    chosen = os.environ.get("TFWRAP_READER") or "auto"
    if chosen not in ("auto", "json"):
        raise TfwrapError(f'TFWRAP_READER is "{chosen}"; it must be auto or json')
    return chosen == "auto"


def _operand(plan_file: str) -> str:
    return f"./{plan_file}" if plan_file.startswith("-") else plan_file


class _SavedPlan:
    def __init__(self, session: Session, plan_file: str) -> None:
        self._session, self._file = session, plan_file
        self._is_shown = session.invocation.command == "show"
        # No Terraform has yet accepted a plan that is given to `apply`.
        self._lazily = _may_read_files() and (self._is_shown or not session.invocation.positionals)
        self._must_import = self._lazily
        self.early = EarlyShow(session.terraform, _operand(plan_file), self._needs_show, is_written=self._is_shown)

    def prepare(self) -> None:
        if self._must_import:
            self._must_import = False
            with suppress(Exception):  # A failure comes again under the guard.
                import_module("tfwrap.plan.file_reader")
        self.early.look()

    def read(self) -> Plan:
        from tfwrap.terraform.apply_steps import variables_to_repeat

        session, invocation = self._session, self._session.invocation
        return read_saved_plan(
            session.terraform,
            self._file,
            variables_to_repeat(invocation, session.workdir),
            refreshed=invocation.is_on("refresh", default=True),
            lazily=self._lazily,
            with_defaults=self._is_shown,  # The environment may have changed since the plan was made.
            printed=self.early.printed,
        )

    def _needs_show(self) -> bool:
        """Whether it is all but sure before the text is read. A wrong answer costs only time."""
        session = self._session
        if not (self._lazily or session.reports or session.has_rule_files):
            return False
        from tfwrap.terraform.plan_hints import PlanHints

        hints = PlanHints(session.workdir.path / self._file)
        if hints.failed:
            return False
        rules = (rule for name in set(hints.updated_types.values()) for rule in session.rules.for_type(name)[0])
        if session.reports or (session.has_rule_files and any(not rule.built_in for rule in rules)):
            return not self._lazily or hints.leaves_unread()
        return self._lazily and hints.has_unread_reorder()
