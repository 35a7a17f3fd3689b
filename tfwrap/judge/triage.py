"""Telling from a plan's text and the rules that judging it would change nothing."""

from tfwrap.plantext.entries import body_entries
from tfwrap.plantext.text import Block, Part, PlanText
from tfwrap.plantext.triage import could_hold_noise, two_sided_blocks
from tfwrap.rules.model import Rule
from tfwrap.rules.ruleset import RuleSet


def needs_judging(text: PlanText, rules: RuleSet) -> bool:
    """A wrong "no" costs an annotation and can hide nothing."""
    if text.first(Part.OUTPUTS) and any(rule.output for rule in rules.user_rules):
        return True
    for block in two_sided_blocks(text):
        if any(_could_describe(rule, text, block) for rule in rules.for_type(block.type)[0]):
            return True
    return could_hold_noise(text)


def _could_describe(rule: Rule, text: PlanText, block: Block) -> bool:
    """The text shows a catalog entry's plain reorder. All else looks like any other change."""
    if not rule.built_in:
        return True
    if rule.kind == "reorder" and not rule.separator:
        return False
    return any(entry.symbol != " " and rule.pattern[0] in (entry.name, None) for entry in body_entries(text, block))
