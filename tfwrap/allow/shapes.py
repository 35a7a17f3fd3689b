"""Telling that two changes must get the same proposal, so that it is worked out once."""

from collections.abc import Hashable
from dataclasses import replace

from tfwrap.allow.model import Proposal
from tfwrap.judge.findings import Finding
from tfwrap.plan.model import Plan
from tfwrap.plan.values import Unknown, Value
from tfwrap.proof.excuses import fixed_obstacle
from tfwrap.rules.paths import literal_glob


def shape_of(plan: Plan, finding: Finding) -> Hashable | None:
    """Equal for instances of one resource that have the same rules and differ in the same way. None: it has no like.

    It leaves out what an unknown value replaces, and an object's fields that stay the same. Only a rule for a whole
    object could depend on those fields.
    """
    change = finding.change
    if change.address == change.resource or change.is_output or fixed_obstacle(plan, change):
        return None
    if any(rule.kind in ("value", "empty") for rule in finding.selection.live.allow):
        return None
    values = change.values
    return change.resource, finding.selection, values.has_marks, repr(_differing(values.before, values.after))


def for_address(proposal: Proposal, address: str) -> Proposal:
    pinned = {"address": literal_glob(address)}
    return replace(proposal, address=address, tables=[table | pinned for table in proposal.tables])


def _differing(before: Value, after: Value) -> object:
    if isinstance(after, Unknown):
        return after
    if not isinstance(before, dict) or not isinstance(after, dict):
        return before, after
    return {
        name: (name in before, name in after, _differing(before.get(name), after.get(name)))
        for name in before | after
        if before.get(name, ...) != after.get(name, ...)
    }
