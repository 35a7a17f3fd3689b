"""Judging a whole plan."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

from tfwrap.judge.correspondence import blocks_of, check_same_plan, check_same_values
from tfwrap.judge.findings import Finding, find
from tfwrap.judge.items import as_knock_on, item_for
from tfwrap.plan.model import Change, Plan
from tfwrap.plan.waiting import Waiting
from tfwrap.plantext.diagnostics import Diagnostic, read_diagnostics
from tfwrap.plantext.entries import FieldPath, body_entries, set_paths
from tfwrap.plantext.text import PlanText, TextBlock
from tfwrap.proof import knock_ons
from tfwrap.proof.decide import Decision, decide
from tfwrap.proof.excuses import Excuse
from tfwrap.proof.upstream import Upstream
from tfwrap.report.model import Item, Report, Verdict
from tfwrap.rules.ruleset import RuleSet
from tfwrap.rules.selection import LiveRules, Selection

MOST_CAUSES = 10


def judge(plan: Plan, rules: RuleSet, text: PlanText | None = None, *, check_values: bool = False) -> Judgement:
    """Raises PlanError if the text is another plan's. `check_values` is for text that tfwrap did not capture."""
    if text:
        check_same_plan(plan, text)
    selections = {change: selection_for(change, rules) for change in (*plan.changes, *plan.outputs, *plan.drift)}
    blocks = blocks_of(plan, text) if text else {}
    # A block that cannot be read cannot be taken out of the text either.
    unread = {change for change in plan.changes if change not in blocks} if text else set()
    decisions = decide(plan, lambda change: LiveRules() if change in unread else selections[change].live)

    upstream = Upstream(plan, {change for change, decision in decisions.items() if isinstance(decision, list)})
    findings = {
        change: find(
            plan,
            change,
            selection,
            decisions[change],
            inputs_known=partial(upstream.has_known_inputs, change),
            sets=partial(_sets, text, blocks.get(change)),
            may_fold=rules.may_hide,
        )
        for change, selection in selections.items()
    }
    if text and check_values:
        for change in plan.changes:
            if change in blocks and findings[change].verdict is not Verdict.CHANGED:
                check_same_values(change, text, blocks[change])
    return Judgement(plan, rules, text, findings)


def selection_for(change: Change, rules: RuleSet) -> Selection:
    if change.is_output:
        return rules.for_output(change.address)
    return rules.for_resource(change.type, change.address, change.provider) if change.has_both_sides else _NO_RULES


_NO_RULES = Selection()


def _sets(text: PlanText | None, block: TextBlock | None) -> set[FieldPath]:
    return set_paths(body_entries(text, block)) if text and block else set()


@dataclass(frozen=True)
class Judgement:
    """All that is known of one plan. Only its `report` is free of secrets."""

    plan: Plan
    rules: RuleSet
    text: PlanText | None
    findings: Mapping[Change, Finding]  # for each change, output and drift
    knock_ons: Mapping[Change, tuple[Change, ...]] = field(default_factory=dict)  # each with its causes
    has_second_plan: bool = False

    @cached_property
    def to_undo(self) -> dict[Change, list[Excuse]]:
        """The updates that a second plan must start without. Empty if no second plan could hide anything."""
        if not self.rules.may_hide:
            return {}
        return knock_ons.to_undo(self.plan, self._decisions, lambda change: self.findings[change].selection.live)

    def with_second_plan(self, second: Plan) -> Judgement:
        """`second` must be made from a state in which exactly `to_undo` is undone."""
        found = knock_ons.knock_ons(self.plan, self._decisions, self.to_undo, second)
        return replace(self, knock_ons=found, has_second_plan=True)

    @cached_property
    def report(self) -> Report:
        plan = self.plan
        items = {
            change: item_for(finding, may_hide=self.rules.may_hide, with_created=self.text is None)
            for change, finding in self.findings.items()
        }
        self._hide_knock_ons(items)
        self._name_causes(items)
        return Report(
            resources=[items[change] for change in plan.changes],
            outputs=[items[change] for change in plan.outputs],
            drift=[items[c] if plan.refresh_only else replace(items[c], obstacle=None) for c in plan.drift],
            applyable=plan.applyable,
            errored=plan.errored,
            newer_format=plan.newer_format,
            refresh_only=plan.refresh_only,
            invocations=len(plan.invocations),
            deferred=len(plan.deferred),
            diagnostics=read_diagnostics(self.text.text) if self.text else _failed_checks(plan),
        )

    @cached_property
    def _decisions(self) -> dict[Change, Decision]:
        return {change: finding.decision for change, finding in self.findings.items()}

    def _hide_knock_ons(self, items: dict[Change, Item]) -> None:
        addresses, skipped = cache(_addresses), cache(lambda causes: all(items[c].skips_apply for c in causes))
        for change, causes in self.knock_ons.items():
            own = self.to_undo.get(change, [])
            items[change] = as_knock_on(items[change], self.findings[change], addresses(causes), own, skipped(causes))

    def _name_causes(self, items: dict[Change, Item]) -> None:
        """Name the noise that a change in view may be waiting on, unless a second plan has ruled that out."""
        ruled_out = self.to_undo if self.has_second_plan else {}
        noisy = (c for c in self.plan.changes if c.action == "update" and items[c].verdict is not Verdict.CHANGED)
        causes = [c for c in noisy if c not in ruled_out and (items[c].hidden or not items[c].counts.edits)]
        waiting, addresses = Waiting(self.plan, causes), cache(_addresses)
        for change in (*self.plan.changes, *self.plan.outputs) if causes else ():
            item = items[change]
            unexplained = item.counts.unknowns if change.action == "update" else change.has_unknowns
            if unexplained and not item.hidden and (found := waiting.causes_of(change)):
                items[change] = replace(item, waits_on=addresses(found))


def _addresses(changes: tuple[Change, ...]) -> tuple[str, ...]:
    """Several instances of one resource go by its name, since a plan does not show which of them is meant."""
    by_resource: dict[str, list[Change]] = {}
    for change in changes:
        by_resource.setdefault(change.resource, []).append(change)
    return tuple(found[0].address if len(found) == 1 else name for name, found in by_resource.items())[:MOST_CAUSES]


def _failed_checks(plan: Plan) -> tuple[Diagnostic, ...]:
    """What the JSON keeps of the warnings that Terraform printed."""
    failed = (check for check in plan.read_checks() if check.status in ("fail", "error"))
    return tuple(
        Diagnostic("error" if plan.errored else "warning", title, "\n\n".join([title, *check.problems]))
        for check in failed
        for title in [f"{check.address} failed its check"]
    )
