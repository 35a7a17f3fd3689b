"""What holds while one change is aligned."""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import dataclass

from tfwrap.align.known_bugs import KnownBugs
from tfwrap.align.tree import Diff
from tfwrap.plan.values import Path
from tfwrap.proof.excuses import Scope, Side
from tfwrap.proof.place import Place


@dataclass(frozen=True)
class Context:
    comparer: Callable[[Context, Side, Side, Place, Scope], Diff | None]
    live: Place  # the resource under the live rules alone
    bugs: KnownBugs
    inputs_known: Callable[[], bool]  # whether no unknown value can come from upstream
    sets: Callable[[], Set[Path]]  # the collections that Terraform's text shows to have no order
    trusts_read_only: bool
    folds_new_values: bool = False  # whether all that the provider computes for a new object is named, not drawn

    def compare(self, before: Side, after: Side, place: Place, scope: Scope) -> Diff | None:
        """None if the values are identical, but for masks that are no marks."""
        return self.comparer(self, before, after, place, scope)
