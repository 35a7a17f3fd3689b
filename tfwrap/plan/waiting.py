"""Which changes wait on which others, as far as a plan shows. Locals and dynamic blocks are not shown."""

from collections.abc import Iterable

from tfwrap.plan.configuration import without_instance_keys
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

    def causes_of(self, change: Change) -> tuple[Change, ...]:
        """Empty unless the change is a read, or an update with an unknown value. It may guess."""
        waits = change.action == "read" or (change.action == "update" and change.has_unknowns)
        if not waits or self._causes.keys() <= {change.resource}:
            return ()
        key = change.resource, change.module
        if key not in self._found:
            self._found[key] = tuple(
                c for resource in self._suspects(change) for c in self._instances(resource, change)
            )
        return self._found[key]

    def _instances(self, resource: str, change: Change) -> list[Change]:
        """Instances of one module cannot refer to each other."""
        by_module = self._causes[resource]
        if without_instance_keys(next(iter(by_module))) == without_instance_keys(change.module):
            return by_module.get(change.module, [])
        return [cause for causes in by_module.values() for cause in causes]

    def _suspects(self, change: Change) -> list[str]:
        upstream, complete = self._upstream(change)
        if complete or not upstream.isdisjoint(self._pending):
            return sorted(upstream & self._causes.keys())
        others = self._causes.keys() - {change.resource}
        return sorted(others & set(map(without_instance_keys, self._plan.relevant)) or others)

    def _upstream(self, change: Change) -> tuple[set[str], bool]:
        """All that the change is seen to refer to, directly or not, and whether nothing else can feed it."""
        recorded = self._plan.dependencies(change) if change.mode == "managed" else None
        if recorded is not None:
            return recorded - {change.resource}, True
        seen, pending, complete = set[str](), [change.resource], change.is_output
        while pending:
            targets = self._plan.configuration.references(address := pending.pop())
            complete = complete and targets is not None and not address.startswith("data.") and ".data." not in address
            pending += set(targets or ()) - seen
            seen.update(targets or ())
        return seen - {change.resource}, complete
