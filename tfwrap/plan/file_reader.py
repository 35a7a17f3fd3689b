"""Reading a saved plan itself into the typed model, which spares `show -json` and its start of every provider."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from tfwrap.errors import PlanError
from tfwrap.plan.changed_values import ChangedValues
from tfwrap.plan.configuration import Arguments
from tfwrap.plan.json_reader import read_plan
from tfwrap.plan.model import Change, Plan
from tfwrap.plan.values import Value
from tfwrap.planfile.layout import ChangeKey, read_plan_file
from tfwrap.planfile.message import UnreadableError


def load_plan_file(plan_file: Path, shown: Callable[[], Plan], *, refreshed: bool, with_defaults: bool) -> Plan:
    """The plan that `shown` would read from `show -json`.

    `shown` is called at most once: now if the file cannot be read, or else when the plan is first asked for its
    configuration, or for values that the file does not show for certain. The file lacks the variables that were left
    at their defaults, and so does the plan, unless `with_defaults` is set.
    """
    later = _ShownPlan(shown)
    try:
        file = read_plan_file(plan_file)
        plan = read_plan(file.layout, refreshed=refreshed, configuration=later)
    except (UnreadableError, PlanError):
        return shown()
    # Which drift is shown depends on its values, so these cannot wait.
    if any(plan.refresh_only or address in plan.relevant for _, address, _ in file.unread_drift):
        return shown()

    def completed(change: Change) -> Change:
        return replace(change, read_values=partial(later.values, change.key)) if change.key in file.unread else change

    return replace(
        plan,
        changes=list(map(completed, plan.changes)),
        outputs=list(map(completed, plan.outputs)),
        read_variables=later.variables if with_defaults else plan.read_variables,
    )


class _ShownPlan:
    """A `Configuration`, and the source of all else that the file lacks."""

    def __init__(self, shown: Callable[[], Plan]) -> None:
        self._shown = shown

    def values(self, key: ChangeKey) -> ChangedValues:
        if key not in self._changes:
            raise PlanError("the plan file changed while it was read")
        return self._changes[key].values

    def variables(self) -> dict[str, Value]:
        return self._plan.read_variables()

    def body(self, address: str) -> Arguments | None:
        return self._plan.configuration.body(address)

    def recorded_dependencies(self, instance: str) -> list[str] | None:
        return self._plan.configuration.recorded_dependencies(instance)

    def references(self, address: str) -> list[str] | None:
        return self._plan.configuration.references(address)

    @cached_property
    def _changes(self) -> dict[ChangeKey, Change]:
        return {change.key: change for change in (*self._plan.changes, *self._plan.outputs)}

    @property
    def _plan(self) -> Plan:
        if isinstance(self._outcome, PlanError):
            raise self._outcome
        return self._outcome

    @cached_property
    def _outcome(self) -> Plan | PlanError:
        try:
            return self._shown()
        except PlanError as error:
            return error
