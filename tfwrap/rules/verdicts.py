"""The verdict on each change, and the decision to hide it."""

from dataclasses import replace
from functools import cache, partial

from tfwrap.align.compare import compare_resource
from tfwrap.align.equality import same
from tfwrap.align.tolerance import Scope
from tfwrap.align.tree import FoundList, ObjectDiff, find_lists
from tfwrap.plan.collector import collector_paused
from tfwrap.plan.load import expecting_plan_shape
from tfwrap.plan.model import Change, Plan
from tfwrap.plan.sides import Sides
from tfwrap.rules.coverage import Coverage, Coverages
from tfwrap.rules.findings import NO_RULE, Finding, Review, Verdict
from tfwrap.rules.ruleset import RuleSet
from tfwrap.rules.upstream import Upstream


def review_plan(plan: Plan, rules: RuleSet) -> Review:
    judge = Judge(plan, rules)
    with expecting_plan_shape(), collector_paused():
        return Review(
            plan,
            resources=[judge.resource(change) for change in plan.changes],
            drift=[judge.drift(change) for change in plan.drift],
            outputs=[judge.output(change) for change in plan.outputs],
        )


class Judge:
    def __init__(self, plan: Plan, rules: RuleSet) -> None:
        self._plan = plan
        self._rules = rules
        self._coverages = Coverages(rules)
        self._no_rules = Coverage([], [])
        self._upstream_for_drawing = Upstream(plan, self._coverages, hiding=False)
        self._upstream_for_hiding = Upstream(plan, self._coverages, hiding=True)

    def resource(self, change: Change) -> Finding:
        if not change.has_both_sides:
            return Finding(change, self._no_rules)
        sides = self._plan.sides(change)
        finding = self._compare(change, sides, self._coverages.of(change))
        if finding.verdict in (Verdict.MIXED, Verdict.CHANGED):
            return finding
        obstacle = fixed_obstacle(self._plan, change) or self._rules_obstacle(finding, sides)
        return replace(finding, hidden=obstacle is None, obstacle=obstacle)

    def drift(self, change: Change) -> Finding:
        if not change.has_both_sides:
            return Finding(change, self._no_rules)
        return self._compare(change, self._plan.sides(change), self._coverages.of(change))

    def output(self, change: Change) -> Finding:
        # No provider stands between an output and its expression, so its nulls are meant.
        return self._compare(change, self._plan.sides(change), self._no_rules, exact_nulls=True)

    def _compare(self, change: Change, sides: Sides, coverage: Coverage, *, exact_nulls: bool = False) -> Finding:
        scope = scope_for(change, sides, self._upstream_for_drawing)._replace(exact_nulls=exact_nulls)
        diff = compare_resource(sides.before, sides.after, coverage.drawing, scope)
        lists = list(find_lists(diff))
        return Finding(change, coverage, verdict_on(diff, lists), diff, lists)

    def _rules_obstacle(self, finding: Finding, sides: Sides) -> str | None:
        """None only if live rules cover every noisy list and the proof, made afresh from them, holds."""
        for found in finding.lists_needing_rules:
            if obstacle := _list_obstacle(finding, found):
                return obstacle
        scope = scope_for(finding.change, sides, self._upstream_for_hiding)
        if not same(sides.before, sides.after, finding.coverage.hiding, scope):
            return "the live rules do not excuse all that differs; see their `computed`, `zero_is_null` and `match`"
        return None if self._rules.may_hide else "TFWRAP_MODE hides nothing"


def scope_for(change: Change, sides: Sides, upstream: Upstream) -> Scope:
    inputs_known = partial(upstream.is_known, change)
    return Scope(cache(inputs_known) if sides.unknowns else inputs_known, tuple(sides.unknowns), sides.has_marks)


def verdict_on(diff: ObjectDiff, lists: list[FoundList]) -> Verdict:
    if diff.real:
        return Verdict.MIXED if diff.noisy else Verdict.CHANGED
    if any(found.diff.known_bugs for found in lists):
        return Verdict.KNOWN_BUG
    return Verdict.REORDER if any(found.diff.moved for found in lists) else Verdict.CHANGED


def fixed_obstacle(plan: Plan, change: Change) -> str | None:
    """Why no rule may hide the change."""
    reasons = {
        "the plan failed": plan.errored,
        "the plan's format is newer than this tfwrap knows": plan.newer_format,
        "the resource is replaced": change.action != "update",
        "the resource is imported": change.imported,
        "the resource moves to a new address": change.moved_from,
        "the resource's identity changes": change.identity_changes,
        "the object is deposed": change.deposed,
        "the update triggers an action": plan.triggers_action(change),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _list_obstacle(finding: Finding, found: FoundList) -> str | None:
    coverage, place = finding.coverage, found.diff.place
    if finding.order_matters_in(found.diff):
        return f"order matters in {found.name}"
    if finding.rules_for(found):
        return None
    if coverage.user_annotates(place):
        return f"a rule says to annotate {found.name}"
    for standing in coverage.on(place):
        if not standing.live and not standing.rule.built_in:
            return f"the rule for {found.name} {standing.remark}"
    return f"{NO_RULE} {found.name}"
