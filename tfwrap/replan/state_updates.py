"""What an apply would write to the state for resources that it does not change."""

from pathlib import Path
from typing import Any, NamedTuple

from tfwrap.planfile import archive
from tfwrap.planfile.archive import current_objects


class StateUpdate(NamedTuple):
    only_values: bool  # This is False if the instance is gone, or if its provider, dependencies or lifecycle change.
    dependencies: frozenset[str]  # These are resources, without instance keys.


def state_updates(stored: dict[str, Any], plan_file: Path) -> dict[str, StateUpdate]:
    """Return the instances of the `stored` state whose record the plan has altered, by address. Raises PlanError.

    The plan's own copy of the stored state will not do, because it already names the new providers. The values of
    data sources do not count, since every plan reads them anew.
    """
    refreshed, updates = _records(archive.states(plan_file).refreshed), {}
    for address, old in _records(stored).items():
        if (new := refreshed.get(address, {})) != old:
            updates[address] = StateUpdate(new | {"values": old["values"]} == old, (new or old)["dependencies"])
    return updates


def _records(state: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        address: {
            "provider": instance.get("provider") or resource.get("provider"),
            "dependencies": frozenset(instance.get("dependencies") or ()),
            "create_before_destroy": bool(instance.get("create_before_destroy")),
            "values": instance.get("attributes") if resource["mode"] == "managed" else None,
        }
        for address, resource, instance in current_objects(state)
    }
