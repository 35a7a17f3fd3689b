"""Where reports go, and keeping the report of an earlier plan from being taken for the next one's."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from tfwrap import settings
from tfwrap.errors import TfwrapError
from tfwrap.process.workdir import Workdir
from tfwrap.units.unit import Unit, find_unit, with_workspace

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
    if not settings.report():
        return
    with suppress(Exception):
        targets = ReportTargets(Workdir(Path(chdir or ".")))
        targets.step_summary = None
        if targets.folder or targets.unit.cached or (targets.file and targets.file.is_file()):
            from tfwrap.units.reports import write_failure

            write_failure(targets, REASON)


class ReportTargets:
    """Where the environment wants reports written, and the unit that they are about."""

    def __init__(self, workdir: Workdir) -> None:
        given, summary = settings.report(), settings.step_summary()
        if given and not given.lower().endswith((".json", ".md", "/")):
            raise TfwrapError(f"TFWRAP_REPORT is {given}; its name must end in .json or .md, or in / for a folder")
        # A relative path leads from where tfwrap was called, whatever -chdir says, but never from Terragrunt's cache.
        called_in = find_unit(Path()) if given else None
        path = called_in.folder / given if called_in and called_in.cached else Path(given)
        self.folder = path if given.endswith("/") else None
        self.file = path if given and not self.folder else None
        self.step_summary = Path(summary) if summary else None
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
