"""Editing resources in a version 4 state by position, without their schemas.

A path leads through a value as `show -json` prints it. The state differs in two ways, which are kept in step here:
it lists the sensitive paths beside the value, and it wraps a value that the schema leaves untyped with its type.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tfwrap.errors import PlanError, printable

Path = tuple[str | int, ...]
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}


@dataclass(frozen=True)
class Reorder:
    """Make the list at `path` hold its elements with the indices in `order`. Those not named are dropped."""

    path: Path
    order: tuple[int, ...]
    moves_marks: bool = True  # False where a refresh has moved the elements and left their sensitive paths


@dataclass(frozen=True)
class Put:
    """Replace the value at `path`, add it under a new key, or append it at a list's next index."""

    path: Path
    value: Any


@dataclass(frozen=True)
class Remove:
    """Take the key at `path` out of its map."""

    path: Path


Edit = Reorder | Put | Remove


def edit_state(state: dict[str, Any], edits: Mapping[str, Sequence[Edit]]) -> None:
    """Apply the edits for each address to its current object, each to the result of the last. Raises PlanError."""
    instances = {
        _address(resource, instance): instance
        for resource in state.get("resources") or ()
        for instance in resource["instances"]
        if resource["mode"] == "managed" and not instance.get("deposed")
    }
    for address, own in edits.items():
        try:
            instance = instances[address]
            for edit in own:
                _edit(instance["attributes"], None, edit.path, edit)
                marks = [_moved_mark(mark, edit) for mark in instance.get("sensitive_attributes") or ()]
                instance["sensitive_attributes"] = [mark for mark in marks if mark]
        except (LookupError, TypeError, ValueError):
            raise PlanError(f"the state of {printable(address)} is not laid out as tfwrap expects") from None


def _address(resource: dict[str, Any], instance: dict[str, Any]) -> str:
    address = ".".join(filter(None, (resource.get("module"), resource["type"], resource["name"])))
    key = instance.get("index_key")
    if not isinstance(key, str):
        return address if key is None else f"{address}[{key}]"
    quoted = "".join(map(_escape, key)).replace("${", "$${").replace("%{", "%%{")
    return f'{address}["{quoted}"]'


def _escape(char: str) -> str:
    if char.isprintable() or char in _ESCAPES:
        return _ESCAPES.get(char, char)
    return f"\\u{ord(char):04x}" if ord(char) < 0x10000 else f"\\U{ord(char):08x}"


def _edit(value: Any, kind: Any, path: Path, edit: Edit) -> tuple[Any, Any]:
    """The value and its type after the edit. `kind` is None outside untyped values, where the schema holds the type."""
    if kind is None and _is_wrapper(value, path, edit):
        value["value"], value["type"] = _edit(value["value"], value["type"], path, edit)
        return value, None
    shape, inner = _parts(kind)
    if not path and isinstance(edit, Reorder):
        if not isinstance(value, list):
            raise TypeError
        return [value[i] for i in edit.order], [shape, [inner[i] for i in edit.order]] if shape == "tuple" else kind
    if not path and isinstance(edit, Put):
        return edit.value, kind and _type_of(edit.value, kind)
    step, has_own_types = path[0], shape in ("tuple", "object")
    if type(value) is not (list if isinstance(step, int) else dict):
        raise TypeError
    if len(path) == 1 and isinstance(edit, Remove) and isinstance(value, dict):
        del value[step]
        return value, [shape, {key: inner[key] for key in value}] if has_own_types else kind
    if (
        len(path) == 1
        and isinstance(edit, Put)
        and (step == len(value) if isinstance(step, int) else step not in value)
    ):
        value = _extended(value, step, None)
        inner = _extended(inner, step, "dynamic") if has_own_types else inner
    value[step], edited = _edit(value[step], inner[step] if has_own_types else inner, path[1:], edit)
    if has_own_types:
        return value, [shape, _extended(inner, step, edited)]
    if edited != inner:  # the elements of a list or map share one type
        raise ValueError
    return value, kind


def _parts(kind: Any) -> tuple[Any, Any]:
    """A collection's type is its shape, such as "list", and the type or types within."""
    return (kind[0], kind[1]) if isinstance(kind, list) else (None, None)


def _extended(container: Any, step: str | int, value: Any) -> Any:
    """A copy with `value` at `step`."""
    if isinstance(step, int):
        return [*container[:step], value, *container[step + 1 :]]
    return {**container, step: value}


def _is_wrapper(value: Any, path: Path, edit: Edit) -> bool:
    """An object of the schema's can have the same two keys as the wrapper, so the edit has to tell them apart."""
    if not isinstance(value, dict) or value.keys() != {"value", "type"}:
        return False
    if isinstance(value["type"], list) and not all(isinstance(part, str) for part in value["type"]):
        return True
    if path:
        return path[0] not in value or (isinstance(value["type"], list) and value["type"][:1] == ["map"])
    if not isinstance(edit, Put):
        return True
    return edit.value is not None and not (isinstance(edit.value, dict) and edit.value.keys() == value.keys())


def _type_of(value: Any, old: Any) -> Any:
    """The old type as far as the value fits it, and otherwise the type of the literal."""
    shape, inner = _parts(old)
    if value is None:
        return old
    if isinstance(value, list):
        if shape in ("list", "set"):
            return old
        return ["tuple", [_type_of(element, "dynamic") for element in value]]
    if isinstance(value, dict):
        if shape == "map":
            return old
        known = inner if shape == "object" else {}
        return ["object", {key: _type_of(member, known.get(key, "dynamic")) for key, member in value.items()}]
    return {bool: "bool", str: "string", int: "number", Decimal: "number"}[type(value)]


def _moved_mark(mark: list[dict[str, Any]], edit: Edit) -> list[dict[str, Any]] | None:
    """The sensitive path after the edit; None if its value is gone."""
    steps = tuple(step["value"] if step["type"] == "get_attr" else step["value"]["value"] for step in mark)
    depth = len(edit.path)
    if steps[:depth] != edit.path:
        return mark
    if isinstance(edit, Remove):
        return None
    if isinstance(edit, Put) or len(steps) == depth or not edit.moves_marks:
        return mark
    if steps[depth] not in edit.order:
        return None
    index = {"type": "index", "value": {"value": edit.order.index(steps[depth]), "type": "number"}}
    return [*mark[:depth], index, *mark[depth + 1 :]]
