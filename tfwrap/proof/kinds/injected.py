"""`injected`: the service adds a map's keys, or fills in a value, and the plan takes them away again."""

import json

from tfwrap.plan.values import Document, Secret, Unknown, Value, field_at, unwrap, walk
from tfwrap.proof.excuses import Difference, Excuses, NoValue, Prove
from tfwrap.proof.place import Place
from tfwrap.rules.globs import glob_matches
from tfwrap.rules.key_types import ElementPattern
from tfwrap.rules.model import Rule


def excuse(difference: Difference, _prove: Prove) -> Excuses:
    """The value is gone, and `match` names it, its key, or all its keys or elements. It is never a sensitive one."""
    before, after, place, scope = difference
    if after not in (None, NoValue.ABSENT) or isinstance(before, NoValue) or place.is_element:
        return None
    if scope.secret_at is not None or any(isinstance(item, Secret) for item in walk(before)):
        return None
    rules = [rule for rule in place.of_kind("injected") if _names_all_of(rule, before)]
    if after is NoValue.ABSENT and place.parent:
        rules += [rule for rule in place.parent.of_kind("injected") if _names_key(rule, place.path[-1], before)]
    return difference.excused_whole("injected", rules)


def _names_all_of(rule: Rule, value: Value) -> bool:
    if isinstance(value, dict):
        return bool(value) and all(_names_key(rule, name, item) for name, item in value.items() if item is not None)
    items = value if isinstance(value, list) else [value]
    return value not in (None, []) and all(any(element_matches(p, item) for p in rule.match) for item in items)


def _names_key(rule: Rule, name: str, value: Value) -> bool:
    """A glob names keys, whatever they hold. A table names keys together with a glob for the value of each."""
    return any(
        glob_matches(pattern, name)
        if isinstance(pattern, str)
        else name in pattern and glob_matches(pattern[name], match_text(value))
        for pattern in rule.match
    )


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
