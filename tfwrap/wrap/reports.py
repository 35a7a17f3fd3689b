"""Writing the report to TFWRAP_REPORT and to GitHub's step summary."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from tfwrap.errors import warn
from tfwrap.judge.judgement import Judgement
from tfwrap.render.json_report import json_failure, json_report
from tfwrap.render.markdown import markdown_failure, markdown_report
from tfwrap.settings import ReportTargets


def write_reports(targets: ReportTargets, judgement: Judgement) -> None:
    _write_all(
        targets, lambda: json_report(judgement.report), lambda: markdown_report(judgement.report, judgement.text)
    )


def write_failure(targets: ReportTargets, reason: str) -> None:
    """So that the report of an earlier plan is never taken for this one's."""
    _write_all(targets, lambda: json_failure(reason), lambda: markdown_failure(reason))


def _write_all(targets: ReportTargets, as_json: Callable[[], str], as_markdown: Callable[[], str]) -> None:
    as_markdown = cache(as_markdown)  # the file and the step summary may both want it
    if targets.file:
        _write(targets.file, "w", as_json() if targets.file.suffix.lower() == ".json" else as_markdown())
    if targets.step_summary:
        _write(targets.step_summary, "a", as_markdown() + "\n")


def _write(path: Path, mode: str, text: str) -> None:
    try:
        with path.open(mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        warn(f"cannot write the report to {path}: {error.strerror}")
