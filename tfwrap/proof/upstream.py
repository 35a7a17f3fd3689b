"""Whether an unknown value could reach a resource through an expression that the plan does not show."""

from collections.abc import Set
from functools import cached_property

from tfwrap.plan.model import Change, Plan
from tfwrap.plan.values import Origin


class Upstream:
    """A change passes on unknown values unless it is itself hidden. `excused` are hidden, unless they are `exposed`."""

    def __init__(self, plan: Plan, excused: Set[Change]) -> None:
        self._plan = plan
        self._excused = excused

    @cached_property
    def exposed(self) -> set[Change]:
        """The excused changes whose unknown values may come from a change that stays in view."""
        waiting = [change for change in self._excused if has_unseen_unknowns(change)]
        exposed: set[Change] = set()
        unsettled = set(self._unsettled) if waiting else set()
        while found := {change for change in waiting if self._is_fed(change, unsettled)}:
            exposed |= found
            unsettled |= {change.resource for change in found}
            waiting = [change for change in waiting if change not in found]
        return exposed

    def has_known_inputs(self, change: Change) -> bool:
        """Whether nothing that stays in view can make one of the change's values unknown."""
        return not self._is_fed(change, self._unsettled)

    @cached_property
    def _unsettled(self) -> set[str]:
        shown = (change for change in self._plan.changes if change not in self._excused)
        return {change.resource for change in shown if _passes_on_unknowns(change)}

    def _is_fed(self, change: Change, unsettled: set[str]) -> bool:
        if self._plan.deferred:
            return True
        if unsettled <= {change.resource}:  # A resource's instances cannot refer to each other.
            return False
        dependencies = self._plan.dependencies(change)
        return dependencies is None or not dependencies.isdisjoint(unsettled)


def has_unseen_unknowns(change: Change) -> bool:
    return change.has_unknowns and any(Origin.UNSEEN in origins for origins in change.values.unknowns.values())


def _passes_on_unknowns(change: Change) -> bool:
    return change.has_unknowns if change.action == "update" else change.action not in ("delete", "forget", "no-op")
