"""Checked access to a plan's parsed JSON, so that a malformed plan gets an error that names the field."""

from typing import Any, TypeVar

from tfwrap.errors import PlanError

Object = dict[str, Any]
_Kind = TypeVar("_Kind")


def optional(holder: Object, name: str, kind: type[_Kind]) -> _Kind:
    """The field, or the empty value of its kind if it is null or absent."""
    value = holder.get(name)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise _misshapen(name)
    return value


def required(holder: Object, name: str, kind: type[_Kind]) -> _Kind:
    if holder.get(name) is None:
        raise PlanError(f"the plan's JSON lacks the field '{name}'")
    return optional(holder, name, kind)


def list_of(holder: Object, name: str, kind: type[_Kind]) -> list[_Kind]:
    items = optional(holder, name, list)
    if not all(isinstance(item, kind) for item in items):
        raise _misshapen(name)
    return items


def _misshapen(name: str) -> PlanError:
    return PlanError(f"the plan's JSON is not laid out as `show -json` prints it, at the field '{name}'")
