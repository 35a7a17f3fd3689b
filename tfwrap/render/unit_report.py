"""One unit's report in all its formats, so that its plan can be let go."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict

from tfwrap.errors import printable
from tfwrap.plantext.diagnostics import Diagnostic
from tfwrap.plantext.text import PlanText
from tfwrap.render.cutting import LIMIT, shortened
from tfwrap.render.json_report import json_fields
from tfwrap.render.markdown import FRAME, markdown_report
from tfwrap.render.markdown_text import code, fenced
from tfwrap.render.style import PLAIN, Style
from tfwrap.render.terminal import draw_report
from tfwrap.report.model import Report
from tfwrap.report.units import REPORT_VERSION, UnitReport


def unit_report(
    report: Report,
    text: PlanText | None,
    forms: Collection[str],
    style: Style = PLAIN,
    scrubbed: Callable[[str], str] = str,
) -> UnitReport:
    """`forms` names the drawings that are wanted: "text", "markdown" or both."""
    drawn = ""
    if "text" in forms:
        drawn = "\n".join([draw_report(report, style), *("\n".join(_lines(d)) + "\n" for d in report.diagnostics)])
    markdown = markdown_report(report, text, scrubbed) if "markdown" in forms else ""
    return UnitReport(report.unit, json_fields(report), drawn, markdown)


def failed_unit(name: str, reason: str, diagnostics: Sequence[Diagnostic] = ()) -> UnitReport:
    """Its JSON has no `resources`, so that no reader takes it for an empty plan."""
    fields = {"version": REPORT_VERSION, "name": name, "error": reason, "diagnostics": list(map(asdict, diagnostics))}
    blocks = [_lines(found) for found in sorted(diagnostics, key=lambda found: found.severity)]
    text = "\n\n".join([printable(reason), *map("\n".join, blocks)])
    parts = ["### tfwrap has no report for this plan", f"Unit: {code(name)}", code(reason)]
    markdown = "\n\n".join([*parts, *(fenced(lines, "text") for lines in blocks)])
    return UnitReport(name, fields, text + "\n", shortened(markdown, LIMIT - FRAME) + "\n")


def _lines(diagnostic: Diagnostic) -> list[str]:
    return [printable(line.expandtabs()) for line in diagnostic.text.split("\n")]
