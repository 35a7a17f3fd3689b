"""Keeping the report of an earlier plan from being taken for the next one's."""

import os
from contextlib import suppress

from tfwrap.settings import ReportTargets

REASON = "tfwrap did not analyse this plan"


def void_report() -> None:
    """Replace what TFWRAP_REPORT holds by a failure, which stands unless this run writes a report. Never raises."""
    if not os.environ.get("TFWRAP_REPORT"):
        return
    with suppress(Exception):
        targets = ReportTargets()
        targets.step_summary = None
        if targets.file and targets.file.is_file():
            from tfwrap.wrap.reports import write_failure

            write_failure(targets, REASON)
