"""Keeping the report of an earlier plan from being taken for the next one's."""

import os
from contextlib import suppress
from pathlib import Path

from tfwrap.settings import ReportTargets
from tfwrap.terraform.workdir import Workdir

REASON = "tfwrap did not analyse this plan"


class StaleReport:
    """The unit's report from before this call. It is voided once, before any new report is written.

    Drawing a report takes many imports, so that is done while Terraform runs, or else when the call ends.
    """

    def __init__(self, chdir: str | None, *, is_due: bool) -> None:
        self.is_due = is_due  # whether this call makes or shows a plan, and has not yet voided the report
        self._chdir = chdir

    def void(self) -> None:
        if self.is_due:
            self.is_due = False
            _void_report(self._chdir)


def _void_report(chdir: str | None) -> None:
    """Put a failure in the place of the unit's report, which stands unless this run writes one. Never raises.

    Where units share the target, the failure is written even at first, so that a unit that is killed is not missed.
    """
    if not os.environ.get("TFWRAP_REPORT"):
        return
    with suppress(Exception):
        targets = ReportTargets(Workdir(Path(chdir or ".")))
        targets.step_summary = None
        if targets.folder or targets.unit.cached or (targets.file and targets.file.is_file()):
            from tfwrap.wrap.reports import write_failure

            write_failure(targets, REASON)
