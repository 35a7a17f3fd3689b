"""What an apply would write to the state for resources that it does not change."""

from pathlib import Path
from typing import Any, NamedTuple

from tfwrap.planfile import archive
from tfwrap.planfile.archive import current_objects


class StateUpdate(NamedTuple):
    only_values: bool  # False if the instance is gone, or its provider, dependencies or lifecycle change
    dependencies: frozenset[str]  # resources, without instance keys


class _Record(NamedTuple):
    provider: str
    dependencies: frozenset[str]
    create_before_destroy: bool
    values: Any


def state_updates(stored: dict[str, Any], plan_file: Path) -> dict[str, StateUpdate]:
    """The instances of the `stored` state whose record the plan has altered, by address. Raises PlanError.

    The plan's own copy of the stored state will not do, because it already names the new providers. The values of
    data sources do not count, since every plan reads them anew.
    """
    refreshed = _records(archive.states(plan_file).refreshed)
    return {
        address: StateUpdate(new is not None and new._replace(values=old.values) == old, (new or old).dependencies)
        for address, old in _records(stored).items()
        if (new := refreshed.get(address)) != old
    }


def _records(state: dict[str, Any]) -> dict[str, _Record]:
    return {
        address: _Record(
            str(instance.get("provider") or resource.get("provider")),
            frozenset(instance.get("dependencies") or ()),
            bool(instance.get("create_before_destroy")),
            instance.get("attributes") if resource["mode"] == "managed" else None,
        )
        for address, resource, instance in current_objects(state)
    }
