"""What plan, apply and show share: one call of the user's, and the streams that it writes to.

Terraform waits for all that this module imports, so none of it uses dataclasses or loads the rules' code.
"""

from __future__ import annotations

import signal
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tfwrap.rules.discovery import rule_files
from tfwrap.settings import ReportTargets, load_rules, mode
from tfwrap.terraform.arguments import Invocation, NotWrappableError
from tfwrap.terraform.binary import Handover, behind_ci_wrapper
from tfwrap.terraform.process import Terraform
from tfwrap.terraform.signals import Signals
from tfwrap.terraform.streams import Output
from tfwrap.terraform.workdir import Workdir

if TYPE_CHECKING:
    from tfwrap.rules.ruleset import RuleSet


class Session:
    def __init__(self, binary: str, invocation: Invocation, signals: Signals) -> None:
        self.invocation = invocation
        self.signals = signals
        self.workdir = Workdir(Path(invocation.chdir or "."))
        self.terraform = Terraform(behind_ci_wrapper(binary), invocation.chdir, signals)
        self.reports = ReportTargets()
        self.stdout, self.stderr = Output(1), Output(2)

    @cached_property
    def rules(self) -> RuleSet:
        return load_rules(self.workdir)

    def read_rule_files(self) -> RuleSet | None:
        """Called before Terraform starts, so that a broken file stops everything. None if there is no file."""
        return self.rules if mode() != "off" and rule_files(self.workdir.path) else None

    def require_local_plans(self) -> None:
        if obstacle := self.workdir.backend_obstacle:
            raise NotWrappableError(obstacle)

    @property
    def stopped(self) -> bool:
        """Whether bare Terraform would have been interrupted or killed by now."""
        return bool(self.signals.received or self.stdout.broken or self.stderr.broken)

    def finish(self, outcome: int | Handover) -> int | Handover:
        """The outcome, or the way in which bare Terraform would have ended instead."""
        if isinstance(outcome, int) and outcome < 0:
            return outcome
        if self.stdout.broken or self.stderr.broken:
            return -signal.SIGPIPE
        if self.signals.received and (isinstance(outcome, Handover) or outcome in (0, 1, 2)):
            return self.signals.exit_status
        return outcome


@cache
def preload_analysis() -> None:
    """Called while Terraform runs, when the time costs nothing."""
    import_module("tfwrap.wrap.analysis")
    import_module("tfwrap.terraform.closing_note")
