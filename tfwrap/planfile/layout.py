"""A saved plan, laid out as `show -json` prints it, as far as the file alone shows that for certain."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tfwrap.address import parse_address
from tfwrap.planfile.marks import has_schema_marks, mark_tree
from tfwrap.planfile.message import UnreadableError, is_understood, product_of, read_message
from tfwrap.planfile.packed import as_json, unpack

Object = dict[str, Any]
ChangeKey = tuple[str, str, str | None]  # the mode, the address and the deposed key

# Each action, with the sides whose values the file holds. The two products disagree on the next number.
_ACTIONS = {
    0: (["no-op"], ("before",)),
    1: (["create"], ("after",)),
    2: (["read"], ("before", "after")),
    3: (["update"], ("before", "after")),
    5: (["delete"], ("before",)),
    6: (["delete", "create"], ("before", "after")),
    7: (["create", "delete"], ("before", "after")),
    8: (["forget"], ("before",)),
}
UPDATE, REPLACEMENTS = 3, (6, 7)
_NO_OP, _DELETE = 0, 5
_TAINTED, _LAST_REASON = 1, 14
_REFRESH_ONLY = 2
_STATUSES = {0: "unknown", 1: "pass", 2: "fail", 3: "error"}
_PROVIDER = re.compile(r'(?:module\.[\w-]+\.)*provider\["([^"\\]+)"\](?:\.[\w-]+)?')
_UNCHANGED = {"change": {"actions": ["no-op"]}}


class PlanFile(NamedTuple):
    """`layout` has no configuration, no state and no default values of variables."""

    layout: Object
    unread: set[ChangeKey]  # the changes and outputs whose values are left out
    unread_drift: set[ChangeKey]


def read_plan_file(plan_file: Path) -> PlanFile:
    """Raises UnreadableError for anything that it does not know."""
    plan = read_message(plan_file)
    refresh_only = plan.mode == _REFRESH_ONLY
    if not is_understood(plan) or plan.mode not in range(_REFRESH_ONLY + 1):
        raise UnreadableError
    unread, unread_drift = set[ChangeKey](), set[ChangeKey]()
    drift = [resource for resource in plan.drift if refresh_only or resource.change.action != _NO_OP]
    outputs = sorted(plan.outputs, key=lambda output: output.name)
    layout = {
        "format_version": "1.2",
        "resource_changes": _resources(plan.changes, unread),
        "resource_drift": _resources(drift, unread_drift),
        "output_changes": {output.name: _output(output, unread) for output in outputs},
        "relevant_attributes": [{"resource": item.address, "attribute": _path(item.path)} for item in plan.relevant],
        "checks": [_check(check) | {"instances": _checks(check.instances)} for check in _by_address(plan.checks)],
        "variables": {item.name: {"value": as_json(unpack(item.value.packed).raw)} for item in plan.variables},
    }
    if product_of(plan) == "Terraform":
        layout["applyable"] = plan.applyable
    elif drift and not (refresh_only or layout["resource_changes"]):
        raise UnreadableError  # It may be Terraform's after all, and here that matters.
    return PlanFile(layout, unread, unread_drift)


def _resources(resources: Sequence[Any], unread: set[ChangeKey]) -> list[Object]:
    ordered, unchanged = [], []
    for resource in resources:
        change = resource.change
        if change.action == _NO_OP and not (resource.previous_address or change.importing):
            unchanged.append(_UNCHANGED)
            continue
        address, provider = parse_address(resource.address), _PROVIDER.fullmatch(resource.provider)
        if not (address and provider and 0 <= resource.reason <= _LAST_REASON):
            raise UnreadableError
        if address.mode == "ephemeral":  # OpenTofu lists them, though nothing is kept.
            unchanged.append(_UNCHANGED)
        elif not (address.mode == "data" and change.action == _DELETE):
            entry = {
                "address": resource.address,
                "previous_address": resource.previous_address or None,
                "module_address": address.module,
                "mode": address.mode,
                "type": address.type,
                "name": address.name,
                "index": address.key,
                "deposed": resource.deposed,
                "provider_name": provider[1],
                "action_reason": "replace_because_tainted" if resource.reason == _TAINTED else None,
                "change": _resource_change(resource),
            }
            if "after" not in entry["change"]:
                unread.add((address.mode, resource.address, resource.deposed or None))
            ordered.append(((address.order, resource.deposed), entry))
    return [entry for _, entry in sorted(ordered, key=lambda pair: pair[0])] + unchanged


def _resource_change(resource: Any) -> Object:
    """Only an update gets its values. Those of other actions can lack the schema's marks, and are seldom needed."""
    change = resource.change
    entry, sides = _change(change)
    entry["importing"] = {} if change.importing else None
    entry["replace_paths"] = list(map(_path, resource.replace_paths))
    for name in ("before_identity", "after_identity"):
        entry[name] = unpack(getattr(change, name).packed).raw if change.HasField(name) else None
    if change.action == UPDATE and not entry["after_unknown"]:
        with suppress(UnreadableError, RecursionError):
            entry |= _update_values(sides["before"], sides["after"], change)
    return entry


def _change(change: Any) -> tuple[Object, Object]:
    """The entry without its values, and the unpacked value of each side."""
    if change.action not in _ACTIONS or len(_ACTIONS[change.action][1]) != len(change.values):
        raise UnreadableError
    actions, names = _ACTIONS[change.action]
    sides = {name: unpack(value.packed) for name, value in zip(names, change.values, strict=True)}
    entry = {"actions": actions, "after_unknown": "after" in sides and sides["after"].has_unknowns}
    return entry, {name: side.raw for name, side in sides.items()}


def _update_values(before: Any, after: Any, change: Any) -> Object:
    """Only the attributes that differ or are marked: the others are never read, and need not be certain."""
    old_paths, new_paths = list(map(_path, change.before_marks)), list(map(_path, change.after_marks))
    if not (isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys()):
        raise UnreadableError
    marked = [path[:1] for path in (*old_paths, *new_paths)]
    if [] in marked:
        raise UnreadableError
    names = [name for name in before if before[name] != after[name] or [name] in marked]
    old, new = (as_json({name: side[name] for name in names}) for side in (before, after))
    old_marks, new_marks = mark_tree(old, old_paths), mark_tree(new, new_paths)
    if not has_schema_marks(old, old_marks, new, new_marks):
        raise UnreadableError
    return {"before": old, "after": new, "before_sensitive": old_marks, "after_sensitive": new_marks}


def _output(output: Any, unread: set[ChangeKey]) -> Object:
    if output.change.action == _NO_OP:
        return _UNCHANGED["change"]
    entry, sides = _change(output.change)
    try:
        entry |= {name: as_json(raw) for name, raw in sides.items()}
    except UnreadableError:
        unread.add(("output", output.name, None))
    return entry | {"before_sensitive": output.sensitive, "after_sensitive": output.sensitive}


def _path(path: Any) -> list[Any]:
    return [unpack(step.key.packed).raw if step.HasField("key") else step.name for step in path.steps]


def _checks(checks: Sequence[Any]) -> list[Object]:
    return [
        _check(check) | {"problems": [{"message": problem} for problem in sorted(check.problems)]}
        for check in _by_address(checks)
    ]


def _check(check: Any) -> Object:
    if check.status not in _STATUSES:
        raise UnreadableError
    return {"address": {"to_display": check.address}, "status": _STATUSES[check.status]}


def _by_address(checks: Sequence[Any]) -> list[Any]:
    return sorted(checks, key=lambda check: check.address)
