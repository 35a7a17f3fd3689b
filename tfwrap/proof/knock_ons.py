"""Which changes are pending only because of hidden noise. Terraform tells, in a second plan without that noise."""

from collections.abc import Mapping

from tfwrap.plan.model import Change, Plan
from tfwrap.plan.waiting import Waiting
from tfwrap.proof.decide import Decision
from tfwrap.proof.excuses import Excuse
from tfwrap.proof.obstacles import fixed_obstacle


def all_have(flag: str, excuses: list[Excuse]) -> bool:
    """Whether each difference is excused by a rule with this flag. An unknown value only comes along."""
    return all(any(getattr(rule, flag) for rule in excuse.rules) for excuse in excuses if excuse.kind != "unknown")


def to_undo(plan: Plan, decisions: Mapping[Change, Decision]) -> dict[Change, list[Excuse]]:
    """The updates that are hidden under `knock_on` rules, whose differences the second plan starts without."""
    hidden = {change: excuses for change in plan.changes if isinstance(excuses := decisions[change], list)}
    return {change: excuses for change, excuses in hidden.items() if all_have("knock_on", excuses)}


def candidates(plan: Plan, decisions: Mapping[Change, Decision]) -> dict[Change, tuple[Change, ...]]:
    """The reads, updates and outputs in view that could be knock-ons, each with its likely causes."""
    waiting = Waiting(plan, to_undo(plan, decisions))
    shown = (change for change in (*plan.changes, *plan.outputs) if not isinstance(decisions[change], list))
    hideable = (change for change in shown if not fixed_obstacle(plan, change, ("update", "read")))
    return {change: causes for change in hideable if (causes := waiting.causes_of(change))}


def knock_ons(plan: Plan, decisions: Mapping[Change, Decision], second: Plan) -> dict[Change, tuple[Change, ...]]:
    """The candidates that the second plan no longer holds."""
    if second.errored or second.newer_format or second.deferred:
        return {}
    pending = {change.key for change in (*second.changes, *second.outputs)}
    return {change: causes for change, causes in candidates(plan, decisions).items() if change.key not in pending}
