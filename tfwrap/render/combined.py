"""One report for many units, as text and as JSON, and the wording that Markdown shares."""

import json
import re
from typing import Any

from tfwrap.errors import printable
from tfwrap.plantext import COLOUR
from tfwrap.render.style import Style, count
from tfwrap.report.units import COUNTS, REPORT_VERSION, Combined, State, UnitReport

STATES = {
    State.CHANGES: "with changes",
    State.FAILED: "that failed",
    State.HIDDEN: "with only hidden differences",
    State.CLEAN: "without changes",
}
_RESULTS = {State.CHANGES: "changes", State.FAILED: "FAILED", State.HIDDEN: "all hidden", State.CLEAN: "no changes"}


def combined_headline(combined: Combined) -> str:
    """It says "No changes." only of units that were all planned."""
    states = ", ".join(f"{combined.states[state]} {words}" for state, words in STATES.items() if combined.states[state])
    return "No changes. " * (not combined.exit_code) + f"{count(len(combined.units), 'unit')}: {states}."


def table(combined: Combined) -> list[list[str]]:
    """The headings, then a row for each unit. Columns that most plans leave empty appear only when needed."""
    columns = [name for name in COUNTS if combined.counts[name] or name not in ("import", "forget")]
    rows = [["unit", "result", *columns]]
    for unit in combined.units:
        result = _RESULTS[unit.state] + (f", {count(unit.warnings, 'warning')}" if unit.warnings else "")
        rows.append(
            [printable(unit.name), result, *("" if "error" in unit.fields else str(unit.counts[c]) for c in columns)]
        )
    return rows


def has_details(unit: UnitReport) -> bool:
    return unit.state is not State.CLEAN or bool(unit.warnings)


def without_all_clear(drawing: str) -> str:
    """People and tools that look for "No changes." would take one unit's for everyone's."""
    return re.sub(rf"(?m)^(?:{COLOUR.pattern})*No changes\..*\n?", "", drawing).strip("\n")


def outline(unit: UnitReport) -> list[str]:
    """What can be said of a unit from its JSON alone."""
    if "error" in unit.fields:
        return [printable(unit.fields["error"])]
    lines = [f"{printable(action):<8}{printable(address)}" for action, address in unit.shown]
    return lines or [_RESULTS[unit.state]]


def combined_text(combined: Combined, style: Style) -> str:
    """The table comes last, where a terminal leaves it in view."""
    sections = []
    for unit in filter(has_details, combined.units):
        body = without_all_clear(unit.text) or "\n".join(outline(unit))
        sections.append(f"{style.bold(f'── {printable(unit.name)} ──')}\n\n{body}")
    rows = table(combined)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join((cell.ljust if at < 2 else cell.rjust)(widths[at]) for at, cell in enumerate(row)).rstrip()
        for row in rows
    ]
    return (
        "\n\n".join([*sections, "\n".join([style.bold(lines[0]), *lines[1:]]), style.bold(combined_headline(combined))])
        + "\n"
    )


def combined_json(combined: Combined, **more: Any) -> str:
    """A unit that failed counts as pending, so that a reader of that field alone is not misled."""
    report = {
        "version": REPORT_VERSION,
        "errored": combined.exit_code == 1,
        "changes_pending": combined.exit_code != 0,
        "summary": combined.counts,
        **more,
        "units": [unit.as_json() for unit in combined.units],
    }
    return json.dumps(report) + "\n"
