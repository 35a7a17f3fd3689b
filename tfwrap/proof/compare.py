"""The proof that two values differ only as the live rules allow."""

from tfwrap.plan.values import Secret, is_marked
from tfwrap.proof.excuses import Difference, Excuses, NoValue, Prove, Scope, Side, under
from tfwrap.proof.kinds import computed, empty, formatting, injected, joined, nulls, reorder, spelling, value
from tfwrap.proof.place import Place


def prove(before: Side, after: Side, place: Place, scope: Scope) -> Excuses:
    """Return the excuses under which `after` equals `before`, or None. It may say None wrongly, never the reverse."""
    if before == after:  # `before` holds no unknown, so this cannot equate two of them
        return []
    if isinstance(before, Secret) or isinstance(after, Secret):
        if scope.compare_marks and len({not isinstance(s, NoValue) and is_marked(s) for s in (before, after)}) > 1:
            return None
        inside = scope._replace(secret_at=place.path if scope.secret_at is None else scope.secret_at)
        before, after = (side.value if isinstance(side, Secret) else side for side in (before, after))
        return prove(before, after, place, inside)
    difference = Difference(before, after, place, scope)
    for excuse in _WAYS:
        if (excuses := excuse(difference, prove)) is not None:
            return excuses
    return None


def _field_by_field(difference: Difference, prove: Prove) -> Excuses:
    before, after, place, scope = difference
    if not isinstance(before, dict) or not isinstance(after, dict):
        return None
    excuses = []
    for name in before | after:
        inner = prove(before.get(name, NoValue.ABSENT), after.get(name, NoValue.ABSENT), place.field(name), scope)
        if inner is None:
            return None
        excuses += inner and under(name, inner)
    return excuses


def _index_by_index(difference: Difference, prove: Prove) -> Excuses:
    before, after, place, scope = difference
    if not isinstance(before, list) or not isinstance(after, list) or len(before) != len(after):
        return None
    excuses, scope = [], scope._replace(lists_around=scope.lists_around + place.list_rules)
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        if (inner := prove(old, new, place.element, scope)) is None:
            return None
        excuses += inner and under(index, inner)
    return excuses


# The first way that works is taken, so the ways that excuse least come first.
_WAYS = (
    _field_by_field,
    _index_by_index,
    reorder.excuse,
    computed.excuse,
    empty.excuse,
    value.excuse,
    injected.excuse,
    spelling.excuse,
    formatting.excuse,
    joined.excuse,
    nulls.excuse,
)
