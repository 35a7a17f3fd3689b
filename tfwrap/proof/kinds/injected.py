"""`injected`: the service adds a map's keys, or fills in a value, and the plan takes them away again."""

from tfwrap.plan.values import Document, Value, content, holds_secret
from tfwrap.proof.excuses import Difference, Excuses, NoValue, Prove
from tfwrap.proof.patterns import element_matches, match_text
from tfwrap.rules.model import Rule
from tfwrap.rules.paths import glob_matches, literal_glob


def excuse(difference: Difference, _prove: Prove) -> Excuses:
    """The value is gone, and `match` names it, its key, or all its keys or elements. It is never a sensitive one."""
    before, after, place, scope = difference
    if after not in (None, NoValue.ABSENT) or isinstance(before, NoValue) or place.is_element:
        return None
    if scope.secret_at is not None or holds_secret(before):
        return None
    rules = [rule for rule in place.of_kind("injected") if _names_all_of(rule, before)]
    if after is NoValue.ABSENT and place.parent:
        rules += [rule for rule in place.parent.of_kind("injected") if _names_key(rule, place.path[-1], before)]
    # A path that ends in `*` is meant for lists, and would take in all their neighbours.
    return difference.excused_whole("injected", (rule for rule in rules if rule.output or rule.pattern[-1] is not None))


def _names_all_of(rule: Rule, value: Value) -> bool:
    value = [*value.split(rule.separator)] if rule.separator and isinstance(value, str) else value
    if isinstance(value, Document) and any(literal_glob(value.text) == pattern for pattern in rule.match):
        return True
    if isinstance(value := content(value), dict):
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
