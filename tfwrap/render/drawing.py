"""The findings drawn from the JSON alone, for when there is no text of Terraform's to rewrite."""

from collections import Counter

from tfwrap.errors import printable
from tfwrap.plan.model import Change
from tfwrap.plantext.entries import INDENT
from tfwrap.plantext.text import OUTPUTS_TITLE
from tfwrap.render.changes import ChangePainter, is_visible
from tfwrap.render.notes import computed_line, notes_for
from tfwrap.render.style import Style, count, quote
from tfwrap.render.summary import NO_CHANGES, hidden_summary, no_changes_line
from tfwrap.render.syntax import Syntax
from tfwrap.render.values import ValuePainter, labels
from tfwrap.rules.findings import Finding, Review, Verdict

_ACTIONS = {
    "create": ("+", "will be created"),
    "update": ("~", "will be updated in-place"),
    "replace": ("-/+", "must be replaced"),
    "delete": ("-", "will be destroyed"),
    "read": ("<=", "will be read during apply"),
    "forget": (".", "will be removed from the state, but not destroyed"),
    "no-op": ("", "stays as it is"),
}
FAILED = "Planning failed, so this plan is incomplete and cannot be applied."


def draw_review(review: Review, style: Style) -> str:
    sections = [draw_resource(review, finding, style, drift=True) for finding in noisy_drift(review)]
    sections += [draw_resource(review, finding, style) for finding in review.resources if not finding.hidden]
    sections.append([headline(review, style), *hidden_summary(review.hidden, style)])
    if review.outputs:
        sections.append(draw_outputs(review, style))
    return "\n\n".join("\n".join(section) for section in sections) + "\n"


def noisy_drift(review: Review) -> list[Finding]:
    """Drift worth a look: the JSON holds much that Terraform itself does not print."""
    if not review.resources and review.plan.applyable and not review.outputs:
        return review.drift
    updated = {finding.change.address for finding in review.resources}
    return [f for f in review.drift if f.verdict is not Verdict.CHANGED and f.change.address not in updated]


def headline(review: Review, style: Style) -> str:
    plan = review.plan
    if plan.errored:
        return style.warning(FAILED)
    if review.all_hidden:
        return no_changes_line(style)
    if not plan.applyable and not review.resources:
        return style.success(NO_CHANGES) + style.bold(" Your infrastructure matches the configuration.")
    totals = action_totals(review)
    always = ("add", "change", "destroy")
    parts = [f"{number} to {verb}" for verb, number in totals.items() if number or verb in always]
    others = [
        count(len(items), noun)
        for noun, items in (("action", plan.invocations), ("deferred change", plan.deferred))
        if items
    ]
    return f"{style.bold('Plan:')} {', '.join(parts)}." + (f" Also pending: {', '.join(others)}." if others else "")


def action_totals(review: Review) -> dict[str, int]:
    """Terraform's counts, less what is hidden."""
    shown = [finding.change for finding in review.resources if not finding.hidden]
    steps = Counter(step for change in shown for step in change.raw["change"]["actions"])
    return {
        "import": sum(change.imported for change in shown),
        "add": steps["create"],
        "change": steps["update"],
        "destroy": steps["delete"],
        "forget": steps["forget"],
    }


def draw_resource(review: Review, finding: Finding, style: Style, *, drift: bool = False) -> list[str]:
    change = finding.change
    symbol, phrase = _ACTIONS.get(change.action, ("?", f"is planned as {printable(change.action)}"))
    if drift:
        phrase = f"has {'been deleted' if change.action == 'delete' else 'changed'} outside of Terraform"
    mode = "data" if change.raw.get("mode") == "data" else "resource"
    names = f"{quote(change.type)} {quote(str(change.raw.get('name')))}"
    opener = f"{' ' * (3 - len(symbol))}{style.symbol(symbol)} {mode} {names}"
    body = _body(review, finding, style)
    return [
        f"{style.bold('  # ' + printable(change.address))} {phrase}",
        *(f"  # ({printable(remark)})" for remark in _remarks(change)),
        *(note.line(2, style) for note in notes_for(finding)),
        *([opener + " {", *body, "    }"] if body else [opener + " { ... }"]),
    ]


def draw_outputs(review: Review, style: Style) -> list[str]:
    painter, lines = ChangePainter(style, Syntax()), [OUTPUTS_TITLE]
    written = labels([finding.change.address for finding in review.outputs])
    for finding in review.outputs:
        name = finding.change.address
        lines += [note.line(2, style) for note in notes_for(finding)]
        diff = finding.diff.fields.get(name) if finding.diff else None
        lines += (
            painter.change(INDENT, written[name], diff) if diff else [style.line(INDENT, "~", written[name] + "null")]
        )
    return lines


def _remarks(change: Change) -> list[str]:
    forcing = ", ".join(dict.fromkeys(path[0] for path in change.replace_paths if path))
    remarks = {
        f"deposed object {change.deposed}": change.deposed,
        f"moved from {change.moved_from}": change.moved_from,
        "will be imported": change.imported,
        f"replacement is forced by {forcing}": forcing,
    }
    return [remark for remark, holds in remarks.items() if holds]


def _body(review: Review, finding: Finding, style: Style) -> list[str]:
    column, diff = 2 * INDENT, finding.diff
    if finding.change.action == "create":
        return ValuePainter(style, Syntax()).body(column, "+", review.plan.sides(finding.change).after)
    if diff is None:
        return []
    lines = computed_line(finding, column, style)
    if is_visible(diff):
        return lines + ChangePainter(style, Syntax()).body(column, diff, is_block=True, identity={})
    return lines + [style.comment(column, "no value changes, apart from empty values and JSON formatting")] * (
        not lines
    )
