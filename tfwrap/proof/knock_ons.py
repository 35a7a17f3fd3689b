"""Which changes are pending only because of hidden noise. Terraform tells, in a second plan without that noise."""

from collections.abc import Callable, Mapping

from tfwrap.plan.model import Change, Plan
from tfwrap.plan.waiting import Waiting, upstream_of
from tfwrap.proof.decide import Decision, decide_alone
from tfwrap.proof.excuses import Excuse, fixed_obstacle
from tfwrap.rules.selection import LiveRules

Undoing = dict[Change, list[Excuse]]
Causes = dict[Change, tuple[Change, ...]]
"""Each change with the hidden updates that it waits on."""


def all_have(flag: str, excuses: list[Excuse]) -> bool:
    """Whether each difference is excused by a rule with this flag. An unknown value only comes along."""
    return all(any(getattr(rule, flag) for rule in excuse.rules) for excuse in excuses if excuse.kind != "unknown")


def to_undo(plan: Plan, decisions: Mapping[Change, Decision], live_rules: Callable[[Change], LiveRules]) -> Undoing:
    """The differences that the second plan starts without. Empty if it could hide nothing.

    They are those of the updates hidden under `knock_on` rules, and those that such rules excuse in the
    updates that wait on them. The latter stay in view unless the second plan no longer holds them.
    """
    undoing = _under_knock_on({change: decisions[change] for change in plan.changes})
    waiting = waiting_changes(plan, decisions, undoing)
    noisy = {c: decide_alone(plan, c, live_rules(c), defers_unknowns=True) for c in waiting if not c.is_output}
    return undoing | _under_knock_on(noisy) if waiting else {}


def _under_knock_on(decisions: Mapping[Change, Decision]) -> Undoing:
    excused = {change: excuses for change, excuses in decisions.items() if isinstance(excuses, list)}
    return {change: excuses for change, excuses in excused.items() if all_have("knock_on", excuses)}


def waiting_changes(plan: Plan, decisions: Mapping[Change, Decision], undone: Undoing) -> Causes:
    """The reads, updates and outputs in view that could be knock-ons."""
    waiting = Waiting(plan, (change for change in undone if isinstance(decisions[change], list)))
    shown = (change for change in (*plan.changes, *plan.outputs) if not isinstance(decisions[change], list))
    hideable = (change for change in shown if not fixed_obstacle(plan, change, ("update", "read")))
    return {change: causes for change in hideable if (causes := waiting.causes_of(change))}


def knock_ons(plan: Plan, decisions: Mapping[Change, Decision], undone: Undoing, second: Plan) -> Causes:
    """The candidates that the second plan no longer holds, less the reads that feed a change which it still does."""
    if second.errored or second.newer_format or second.deferred:
        return {}
    pending = {change.key: change for change in (*second.changes, *second.outputs)}
    gone = {c: causes for c, causes in waiting_changes(plan, decisions, undone).items() if c.key not in pending}
    # An edited data source is gone too, since it is now read at once. Yet its block is the only one to show the edit.
    waiters = (c for c in (*plan.changes, *plan.outputs) if c.has_unknowns and c.key in pending)
    resolved = [upstream_of(plan, c) for c in waiters if c.values.after != pending[c.key].values.after]
    feeding = {resource for upstream, _ in resolved for resource in upstream}
    is_complete = all(complete for _, complete in resolved)
    return {
        c: causes for c, causes in gone.items() if c.action != "read" or (is_complete and c.resource not in feeding)
    }
