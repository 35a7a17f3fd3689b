"""Terraform's own plan text, with noise redrawn and hidden resources taken out."""

import re

from tfwrap.plan.correspondence import check_same_plan, check_same_values, key_of_block, key_of_change
from tfwrap.plantext.entries import INDENT, TextEntry, body_entries
from tfwrap.plantext.text import Block, Part, PlanText
from tfwrap.render.notes import computed_line, notes_for
from tfwrap.render.splice import Patch, Splice, splice
from tfwrap.render.style import Style
from tfwrap.render.summary import hidden_summary, no_changes_line
from tfwrap.rules.findings import Finding, Review, Verdict


def rewrite(review: Review, text: PlanText, *, check_values: bool = False) -> str:
    """Raises PlanError if the text is not this plan's. `check_values` is for text that tfwrap did not capture."""
    check_same_plan(review.plan, text)
    style = Style(text.coloured)
    patches: list[Patch] = []
    for part, findings in ((Part.DRIFT, review.drift), (Part.ACTION, review.resources)):
        noisy = {
            key_of_change(finding.change): finding for finding in findings if finding.verdict is not Verdict.CHANGED
        }
        for block in text.blocks(part):
            if finding := noisy.get(key_of_block(block)):
                if check_values:
                    check_same_values(finding.change, text, block)
                patches += (
                    [Patch(block.start, block.end, [])] if finding.hidden else _annotate(finding, text, block, style)
                )
    if outputs := text.first(Part.OUTPUTS):
        noisy_outputs = {f.change.address: f for f in review.outputs if f.verdict is not Verdict.CHANGED}
        for entry in body_entries(text, outputs):
            if entry.name in noisy_outputs:
                patches += _annotate_output(noisy_outputs[entry.name], entry, style)
    return _apply(text, patches + _summarise(review, text, style))


def _annotate(finding: Finding, text: PlanText, block: Block, style: Style) -> list[Patch]:
    spliced = splice(finding, body_entries(text, block), style)
    if not _deserves_note(finding, spliced):
        return []
    notes = [note.line(2, style) for note in notes_for(finding, spliced.sets)]
    patches = [Patch(block.opener, block.opener, notes), *spliced.patches]
    if finding.change.action == "update":  # In a replacement, the new ids are part of the news.
        patches += [
            Patch(block.opener + 1, block.opener + 1, computed_line(finding, 2 * INDENT, style)),
            *spliced.folds,
        ]
    return patches


def _annotate_output(finding: Finding, entry: TextEntry, style: Style) -> list[Patch]:
    spliced = splice(finding, [entry], style)
    if not _deserves_note(finding, spliced):
        return []
    notes = [note.line(2, style) for note in notes_for(finding, spliced.sets)]
    return [Patch(entry.start, entry.start, notes), *spliced.patches]


def _deserves_note(finding: Finding, spliced: Splice) -> bool:
    """Where no list is reordered or redrawn, Terraform's block stands as it is."""
    return bool(spliced.patches) or any(
        found.diff.known_bugs
        or (found.diff.place.path not in spliced.sets and not (found.sensitive and found.diff.real))
        for found in finding.lists_needing_rules
    )


def _summarise(review: Review, text: PlanText, style: Style) -> list[Patch]:
    hidden, summary, intro = review.hidden, text.first(Part.SUMMARY), text.first(Part.INTRO)
    if not hidden or not summary or not intro:
        return []
    account = hidden_summary(hidden, style)
    if review.all_hidden:
        return [
            Patch(intro.start, intro.end, []),
            Patch(summary.start, summary.end, [no_changes_line(style), *account]),
        ]
    line = text.lines[summary.start].removesuffix("\n")
    line = re.sub(r"\d+(?= to change)", lambda number: str(int(number[0]) - len(hidden)), line)
    return [Patch(summary.start, summary.end, [line, *account])]


def _apply(text: PlanText, patches: list[Patch]) -> str:
    pieces, at = [], 0
    for patch in sorted(patches, key=lambda patch: (patch.start, patch.end)):
        pieces += text.lines[at : patch.start]
        pieces += [line + "\n" for line in patch.lines]
        at = max(at, patch.end)
    return "".join(pieces + text.lines[at:])
