"""`empty`: one way to say "nothing" turns into another."""

from tfwrap.plan.values import is_zero, unwrap
from tfwrap.proof.excuses import Difference, Excuses, NoValue, Prove, Side


def excuse(difference: Difference, _prove: Prove) -> Excuses:
    sides = difference.before, difference.after
    rules = difference.place.of_kind("empty")
    return difference.excused_whole("empty", (r for r in rules if all(is_empty(s, r.zero_is_null) for s in sides)))


def is_empty(value: Side, zero_is_null: bool) -> bool:
    """Null, absent, "", [] or {}. With `zero_is_null` also false, 0, and one block that holds only such values."""
    if isinstance(value, NoValue) or value in (None, "", [], {}):
        return True
    if not zero_is_null:
        return False
    block = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(block, dict):
        return all(is_empty(unwrap(item), zero_is_null) for item in block.values())
    return is_zero(value)
