"""The proposals for a whole plan, and what they would leave pending. The work is linear in the plan's size."""

from collections.abc import Hashable
from dataclasses import replace

from tfwrap.address import is_within, names_resource
from tfwrap.allow.drafter import Drafter
from tfwrap.allow.model import KnockOns, Proposal, Survey
from tfwrap.allow.propose import Proposer, Trials
from tfwrap.allow.shapes import for_address, shape_of
from tfwrap.judge.judgement import Judgement
from tfwrap.plan.feeds import Feeds
from tfwrap.plan.model import Change
from tfwrap.proof.decide import exposed
from tfwrap.proof.excuses import Cause, Obstacle, fixed_obstacle
from tfwrap.proof.knock_ons import all_have
from tfwrap.render.notes import obstacle_text
from tfwrap.report.model import Verdict


def survey(judgement: Judgement, address: str | None = None, kind: str | None = None) -> Survey:
    """Of the plan's noise, or of that within `address`.

    In a resource that `address` names itself, or in all within it if a `kind` is asked for, any difference is taken
    for a provider's bug.
    """
    return _Surveyor(judgement, address, kind).run()


class _Surveyor:
    def __init__(self, judgement: Judgement, address: str | None, kind: str | None) -> None:
        self._judgement = judgement
        self._plan = plan = judgement.plan
        self._address = address
        self._kind = kind
        self._hidden = {change for change, finding in judgement.findings.items() if finding.excuses}
        self._trials = Trials(plan)
        self._by_shape: dict[Hashable, Proposal] = {}

    def run(self) -> Survey:
        changes = (*self._plan.changes, *self._plan.outputs, *(self._plan.drift if self._plan.refresh_only else ()))
        meant = (
            c
            for c in changes
            if c not in self._judgement.outcome.knock_ons and is_within(c.full_address, self._address)
        )
        proposals = {c: self._propose(c) for c in meant if c.action == "update" or self._is_of_interest(c)}
        self._refuse_exposed(proposals)
        causes = {change for change, proposal in proposals.items() if not proposal.refusal}
        self._add_waiting(proposals, causes)

        found = Survey(knock_ons=self._knock_ons(causes))
        for change, proposal in proposals.items():
            if not proposal.refusal or self._is_of_interest(change):
                found.proposals.append(proposal)
            elif not change.is_output:
                found.other_updates.append(proposal.address)
        return found

    def _propose(self, change: Change, *, waits: bool = False) -> Proposal:
        finding, pointed_at = self._judgement.findings[change], self._is_pointed_at(change)
        shape = None if change.is_drift or pointed_at else shape_of(self._plan, finding)
        if shape and (known := self._by_shape.get((shape, waits))):
            return for_address(known, change.address)
        drafter = Drafter(pointed_at, self._kind, {id(found.diff.before): found.diff for found in finding.lists})
        proposer = Proposer(self._plan, finding, self._trials, drafter)
        proposal = self._by_shape[shape, waits] = proposer.propose(waits=waits)
        return proposal

    def _is_pointed_at(self, change: Change) -> bool:
        return bool(self._address and (self._kind or names_resource(change.full_address, self._address)))

    def _is_of_interest(self, change: Change) -> bool:
        """Whether the user is told why no rule can hide the change."""
        return self._judgement.findings[change].verdict is not Verdict.CHANGED or self._is_pointed_at(change)

    def _refuse_exposed(self, proposals: dict[Change, Proposal]) -> None:
        """The one part of the proof that looks beyond a single change."""
        proposed = {change for change, proposal in proposals.items() if proposal.tables}
        for change in proposed & exposed(self._plan, self._hidden | proposed):
            refusal = obstacle_text(Obstacle(Cause.UNKNOWN_INPUT))
            proposals[change] = replace(proposals[change], tables=[], doubts=[], unchecked=[], refusal=refusal)

    def _add_waiting(self, proposals: dict[Change, Proposal], causes: set[Change]) -> None:
        """An update with noise of its own may wait on other noise. If a second plan has kept it, that is no help."""
        findings = self._judgement.findings
        undone = {change for change in self._hidden if all_have("knock_on", findings[change].excuses)}
        waiting = Feeds(self._plan).waiting_on(causes | undone)
        for change in (change for change in self._plan.changes if change in proposals and change not in causes):
            if (
                change.action == "update"
                and change.has_unknowns
                and change not in self._judgement.knock_on_proof.to_undo
            ):
                second_try = self._propose(change, waits=True)
                if not second_try.refusal and waiting(change):
                    proposals[change] = second_try

    def _knock_ons(self, causes: set[Change]) -> list[KnockOns]:
        waiting, gone = (
            Feeds(self._plan).waiting_on(causes),
            causes | self._hidden | self._judgement.outcome.knock_ons.keys(),
        )
        # Changes that wait on the same causes share one tuple, which is then neither hashed nor stored twice.
        groups: dict[int, tuple[tuple[Change, ...], list[str]]] = {}
        for change in (*self._plan.changes, *self._plan.outputs) if causes else ():
            hideable = change not in gone and not fixed_obstacle(self._plan, change, ("update", "read"))
            if hideable and (found := waiting(change)):
                groups.setdefault(id(found), (found, []))[1].append(change.full_address)
        return [KnockOns([cause.address for cause in found], names) for found, names in groups.values()]
