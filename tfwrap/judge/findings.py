"""The verdict on one change. A finding still holds secrets, so nothing is drawn from it."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field, replace
from functools import cache

from tfwrap.align.compare import Aligner
from tfwrap.align.tree import FoundList, ObjectDiff, find_lists
from tfwrap.judge.counts import count_changes
from tfwrap.plan.model import Change, Plan
from tfwrap.plan.values import Path
from tfwrap.proof.decide import Decision, scope_of
from tfwrap.proof.excuses import Excuse
from tfwrap.proof.kinds.read_only import configured_field
from tfwrap.proof.place import Place, root_place
from tfwrap.report.model import Verdict
from tfwrap.rules.selection import CheckedRule, LiveRules, Selection


@dataclass(frozen=True, eq=False)
class Finding:
    change: Change
    selection: Selection
    decision: Decision
    verdict: Verdict = Verdict.CHANGED
    diff: ObjectDiff | None = None  # None unless the change has a before and an after
    lists: list[FoundList] = field(default_factory=list)
    explained: list[Excuse] = field(default_factory=list)  # the known bugs that any rule describes, live or not
    folded: list[Path] = field(default_factory=list)  # the places of those that give way to a real change

    @property
    def excuses(self) -> list[Excuse]:
        """Empty unless the proof hides the change."""
        return self.decision if isinstance(self.decision, list) else []

    @property
    def noisy_lists(self) -> list[FoundList]:
        return [found for found in self.lists if found.diff.noise]

    @property
    def reordered_lists(self) -> list[FoundList]:
        return [found for found in self.lists if found.diff.moved]

    def place_of(self, found: FoundList) -> Place:
        """The list under the live rules."""
        return root_place(self.selection.live).at(found.diff.steps)

    def rules_on(self, found: FoundList) -> list[CheckedRule]:
        """All rules that name the list, live or not."""
        return [item for item in self.selection.checked if item.rule.names(found.diff.steps)]


def find(
    plan: Plan,
    change: Change,
    selection: Selection,
    decision: Decision,
    *,
    inputs_known: Callable[[], bool] = lambda: True,
    sets: Callable[[], Set[Path]] = frozenset,
) -> Finding:
    """Align the change and give it its verdict. That of a hidden change follows from the proof alone."""
    if not (change.has_both_sides or change.is_output):
        return Finding(change, selection, decision)
    every_rule = LiveRules(tuple(item.rule for item in selection.checked))
    aligner = Aligner(selection, cache(inputs_known), cache(sets), not configured_field(plan, change, every_rule))
    values, scope = change.values, scope_of(change)
    diff = aligner.align(values.before, values.after, scope)
    lists, explained = list(find_lists(diff)), list(aligner.explained.values())
    if isinstance(decision, list):
        only_order = all(excuse.kind == "reorder" for excuse in decision if excuse.stands_alone)
        verdict = Verdict.REORDER if only_order else Verdict.KNOWN_BUG
    elif diff.real:
        verdict = Verdict.MIXED if diff.noisy or explained else Verdict.CHANGED
    elif explained:
        verdict = Verdict.KNOWN_BUG
    else:
        verdict = Verdict.REORDER if any(found.diff.moved for found in lists) else Verdict.CHANGED
    replaces = change.action == "replace"
    if verdict is Verdict.MIXED and (replaces or explained) and count_changes(diff).edits:
        diff = replace(aligner, folds=not replaces, renews=replaces).align(values.before, values.after, scope)
        lists = list(find_lists(diff))
    return Finding(change, selection, decision, verdict, diff, lists, explained, list(aligner.folded))
