"""The differences in one change that rules describe as a provider's bug, whether or not those rules are live."""

from tfwrap.align.tree import Edit, Kind
from tfwrap.plan.values import Path
from tfwrap.proof.compare import prove
from tfwrap.proof.excuses import Difference, Excuse, or_null
from tfwrap.proof.kinds import empty, injected, value
from tfwrap.proof.place import Place
from tfwrap.rules.model import SAME_MEANING_KINDS, Rule
from tfwrap.rules.ruleset import is_trustworthy
from tfwrap.rules.selection import Selection

# The kinds that describe a value as a whole.
_WHOLE_VALUE_KINDS = (empty, value, injected)


class KnownBugs:
    """`folds` says that they give way to a real change beside them, and are named instead of drawn."""

    def __init__(self, selection: Selection, *, folds: bool = False) -> None:
        self.possible = any(item.rule.kind != "reorder" for item in selection.checked)
        self.found: dict[tuple[Place, str], Excuse] = {}
        self.folded: dict[Path, None] = {}
        self._selection = selection
        self._folds = folds

    def describe(self, difference: Difference) -> Edit | None:
        """The difference as a known bug, if a rule describes all of it."""
        for kind in _WHOLE_VALUE_KINDS if self.possible else ():
            if excuses := kind.excuse(difference, prove):
                return self.as_edit(difference, excuses[0])
        return None

    def as_edit(self, difference: Difference, excuse: Excuse) -> Edit:
        before, after = or_null(difference.before), or_null(difference.after)
        self.note(excuse)
        folds = difference.scope.secret_at is None and self.fold(excuse)
        return Edit(before, after, Kind.FOLDED if folds else Kind.KNOWN_BUG, 0)

    def note(self, excuse: Excuse) -> None:
        self.found[excuse.place, excuse.kind] = excuse

    def fold(self, excuse: Excuse) -> bool:
        """Note the bug, and fold it unless its rules have lapsed, or only annotate what could be a real edit."""
        self.note(excuse)
        current = (rule for rule in excuse.rules if not self._selection.by_rule[rule].lapsed)
        if folds := self._folds and any(map(_may_fold, current)):
            self.folded[excuse.shown_path] = None
        return folds


def _may_fold(rule: Rule) -> bool:
    return is_trustworthy(rule) and (rule.action == "suppress" or rule.kind in SAME_MEANING_KINDS)
