"""The proposals for a whole plan, and what they would leave pending. The work is linear in the plan's size."""

from collections.abc import Iterator
from dataclasses import replace

from tfwrap.judge.findings import Finding
from tfwrap.judge.judgement import Judgement
from tfwrap.plan.model import Change
from tfwrap.plan.waiting import Waiting
from tfwrap.proof.obstacles import Cause, Obstacle, fixed_obstacle
from tfwrap.proof.upstream import Upstream
from tfwrap.proposals.addresses import is_within, names_resource
from tfwrap.proposals.drafter import Drafter
from tfwrap.proposals.model import KnockOns, Proposal, Survey
from tfwrap.proposals.propose import Proposer, address_of
from tfwrap.proposals.trial import Trials
from tfwrap.render.notes import obstacle_text
from tfwrap.report.model import Verdict


def survey(judgement: Judgement, address: str | None = None, kind: str | None = None) -> Survey:
    """Of the plan's noise, or of that within `address`.

    In a resource that `address` names itself, or in all within it if a `kind` is asked for, any difference is taken
    for a provider's bug.
    """
    plan, trials = judgement.plan, Trials(judgement.plan)
    drift = plan.drift if plan.refresh_only else []
    proposals: dict[Change, Proposal] = {}
    others = []
    for changes in (plan.changes, plan.outputs, drift):
        for change in changes:
            name, finding = address_of(change), judgement.findings[change]
            if change in judgement.knock_ons or not is_within(name, address):
                continue
            pointed_at = bool(address and (kind or names_resource(name, address)))
            is_noisy = pointed_at or _is_noisy(finding)
            if is_noisy or change.action == "update":
                drafter = Drafter(any_bug=pointed_at, preferred=kind)
                proposal = Proposer(plan, finding, trials, drafter, is_drift=changes is drift).propose()
                if is_noisy or not proposal.refusal:
                    proposals[change] = proposal
                elif not change.is_output:
                    others.append(name)
    _refuse_exposed(judgement, proposals)
    return Survey(list(proposals.values()), list(_knock_ons(judgement, proposals)), others)


def _is_noisy(finding: Finding) -> bool:
    """Whether the plan says so, in which case the user is told why no rule can help."""
    return finding.verdict is not Verdict.CHANGED and finding.diff is not None


def _refuse_exposed(judgement: Judgement, proposals: dict[Change, Proposal]) -> None:
    """The one part of the proof that looks beyond a single change."""
    hidden = {change for change, finding in judgement.findings.items() if finding.excuses}
    proposed = {change for change, proposal in proposals.items() if proposal.tables}
    for change in proposed & Upstream(judgement.plan, hidden | proposed).exposed:
        refusal = obstacle_text(Obstacle(Cause.UNKNOWN_INPUT))
        proposals[change] = replace(proposals[change], tables=[], doubts=[], unchecked=[], refusal=refusal)


def _knock_ons(judgement: Judgement, proposals: dict[Change, Proposal]) -> Iterator[KnockOns]:
    plan = judgement.plan
    gone = {change for change, proposal in proposals.items() if not proposal.refusal}
    waiting = Waiting(plan, [change for change in plan.changes if change in gone])
    # Instances that wait on the same causes share one tuple, which is then neither hashed nor stored twice.
    groups: dict[int, KnockOns] = {}
    for change in (*plan.changes, *plan.outputs) if gone else ():
        if change in gone or change in judgement.knock_ons or judgement.findings[change].excuses:
            continue
        if not fixed_obstacle(plan, change, ("update", "read")) and (causes := waiting.causes_of(change)):
            if id(causes) not in groups:
                groups[id(causes)] = KnockOns([cause.address for cause in causes], [])
            groups[id(causes)].waiting.append(address_of(change))
    return iter(groups.values())
