"""Holding a list's elements against the patterns in a rule's `match`."""

import json

from tfwrap.plan.values import Document, Unknown, Value, field_at, unwrap, walk
from tfwrap.proof.place import Place
from tfwrap.rules.key_types import ElementPattern
from tfwrap.rules.model import Rule
from tfwrap.rules.paths import glob_matches


def rules_matching(kind: str, place: Place, element: Value) -> tuple[Rule, ...]:
    """The `dropped` or `injected` rules that name an element of the list at this place."""
    rules = (rule for rule in place.list_rules if rule.kind == kind)
    return tuple(rule for rule in rules if any(element_matches(pattern, element) for pattern in rule.match))


def element_matches(pattern: ElementPattern, element: Value) -> bool:
    if any(isinstance(item, Unknown) for item in walk(element)):
        return False
    fields = unwrap(element)
    if isinstance(pattern, str):
        return not isinstance(fields, dict) and glob_matches(pattern, match_text(element))
    return isinstance(fields, dict) and all(
        (name in fields or field_at(fields, name) is not None)
        and glob_matches(glob, match_text(field_at(fields, name)))
        for name, glob in pattern.items()
    )


def match_text(value: Value) -> str:
    """What a glob in `match` is held against: null is empty, and lists and objects are compact JSON."""
    value = unwrap(value)
    if isinstance(value, (dict, list)):
        return _compact(value)
    return value.text if isinstance(value, Document) else "" if value is None else str(value)


def _compact(value: Value) -> str:
    value = unwrap(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{_compact(name)}:{_compact(value[name])}" for name in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_compact, value)) + "]"
    if isinstance(value, (str, Document)):
        return json.dumps(match_text(value), ensure_ascii=False)
    return "null" if value is None else str(value)
