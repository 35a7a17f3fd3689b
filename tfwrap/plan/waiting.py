"""Which changes wait on which others, as far as a plan shows. Locals and dynamic blocks are not shown."""

from collections.abc import Iterable

from tfwrap.address import without_instance_keys
from tfwrap.plan.model import Change, Plan


class Waiting:
    """Finds, among some `causes`, those that could be why a read is deferred or a value is unknown."""

    def __init__(self, plan: Plan, causes: Iterable[Change]) -> None:
        self._plan = plan
        self._causes: dict[str, dict[str, list[Change]]] = {}  # by resource, then by module instance
        for cause in causes:
            self._causes.setdefault(cause.resource, {}).setdefault(cause.module, []).append(cause)
        self._pending = {change.resource for change in plan.changes if change.action != "read"}
        self._found: dict[tuple[str, str], tuple[Change, ...]] = {}
        self._guesses: dict[tuple[str, str], tuple[Change, ...]] = {}
        self._relevant = set(map(without_instance_keys, plan.relevant))

    def causes_of(self, change: Change) -> tuple[Change, ...]:
        """Empty unless the change is a read, or an update with an unknown value. It may guess."""
        waits = change.action == "read" or (change.action == "update" and change.has_unknowns)
        if not waits or self._causes.keys() <= {change.resource}:
            return ()
        key = change.resource, change.module
        if key not in self._found:
            suspects = self._suspects(change)
            self._found[key] = self._guess(change) if suspects is None else self._all_of(suspects, change)
        return self._found[key]

    def _guess(self, change: Change) -> tuple[Change, ...]:
        """Any cause may feed the change. Changes with one answer share it, or a large plan would take n² steps."""
        key = change.resource if change.resource in self._causes else "", change.module
        if key not in self._guesses:
            others = self._causes.keys() - {change.resource}
            self._guesses[key] = self._all_of(others & self._relevant or others, change)
        return self._guesses[key]

    def _all_of(self, resources: set[str], change: Change) -> tuple[Change, ...]:
        return tuple(cause for resource in sorted(resources) for cause in self._instances(resource, change))

    def _instances(self, resource: str, change: Change) -> list[Change]:
        """Instances of one module cannot refer to each other."""
        by_module = self._causes[resource]
        if without_instance_keys(next(iter(by_module))) == without_instance_keys(change.module):
            return by_module.get(change.module, [])
        return [cause for causes in by_module.values() for cause in causes]

    def _suspects(self, change: Change) -> set[str] | None:
        """None if the plan does not show enough."""
        upstream, complete = upstream_of(self._plan, change)
        seen = complete or not upstream.isdisjoint(self._pending)
        return {resource for resource in upstream if resource in self._causes} if seen else None


def upstream_of(plan: Plan, change: Change) -> tuple[set[str], bool]:
    """All that the change is seen to refer to, directly or not, and whether nothing else can feed it."""
    recorded = plan.dependencies(change) if change.mode == "managed" else None
    if recorded is not None:
        return recorded - {change.resource}, True
    seen, pending, complete = set[str](), [change.resource], change.is_output
    while pending:
        targets = plan.configuration.references(address := pending.pop())
        complete = complete and targets is not None and not address.startswith("data.") and ".data." not in address
        pending += set(targets or ()) - seen
        seen.update(targets or ())
    return seen - {change.resource}, complete
