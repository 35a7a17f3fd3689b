"""What tfwrap found in a plan. Every output format is drawn from this."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from tfwrap.align.tree import FoundList, ListDiff, ObjectDiff
from tfwrap.plan.model import Change, Plan
from tfwrap.rules.coverage import Coverage
from tfwrap.rules.ruleset import Standing

NO_RULE = "no rule covers"


class Verdict(Enum):
    REORDER = "reorder"
    MIXED = "mixed"
    KNOWN_BUG = "known-bug"
    CHANGED = "changed"


@dataclass(frozen=True, slots=True)
class Finding:
    change: Change
    coverage: Coverage
    verdict: Verdict = Verdict.CHANGED
    diff: ObjectDiff | None = None  # None unless the change has a before and an after
    lists: Sequence[FoundList] = ()
    hidden: bool = False
    obstacle: str | None = None  # why noise without a real change stays in view

    @property
    def noisy_lists(self) -> list[FoundList]:
        return [found for found in self.lists if found.diff.has_own_noise]

    @property
    def lists_needing_rules(self) -> list[FoundList]:
        return [found for found in self.lists if found.diff.moved or found.diff.known_bugs]

    def rules_for(self, found: FoundList) -> list[Standing]:
        """The live rules that hide the list's differences."""
        kinds = ("dropped", "injected") if found.diff.known_bugs else ("reorder",)
        return [standing for standing in self.coverage.permitting(found.diff.place) if standing.rule.kind in kinds]

    def order_matters_in(self, diff: ListDiff) -> bool:
        """By the moves themselves, or by an `[[ordered]]` entry."""
        return bool(diff.order_matters or self.coverage.ordered_entry(diff.place))

    @property
    def skips_apply(self) -> bool:
        return self.hidden and all(
            any(standing.rule.skip_apply for standing in self.rules_for(found)) for found in self.lists_needing_rules
        )


@dataclass(frozen=True)
class Review:
    plan: Plan
    resources: list[Finding]
    drift: list[Finding]
    outputs: list[Finding]

    @property
    def hidden(self) -> list[Finding]:
        return [finding for finding in self.resources if finding.hidden]

    @property
    def only_resources_pending(self) -> bool:
        return not (self.outputs or self.plan.invocations or self.plan.deferred)

    @property
    def all_hidden(self) -> bool:
        """Whether something is hidden and nothing else is pending: the one case in which exit code 2 becomes 0."""
        return bool(self.resources) and self.only_resources_pending and all(f.hidden for f in self.resources)
