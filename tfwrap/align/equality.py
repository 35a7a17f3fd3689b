"""The proof that two values differ only as the rules allow. Nothing is hidden without it.

It uses none of the heuristics that pair elements for display, and errs only towards "different".
"""

from collections.abc import Hashable
from itertools import repeat

from tfwrap.align.matching import Pair, group, match
from tfwrap.align.order import order_dependence
from tfwrap.align.tolerance import Place, Scope
from tfwrap.plan.fingerprint import fingerprint
from tfwrap.plan.values import Document, Unknown, Value, is_marked, unwrap


def same(before: Value, after: Value, place: Place, scope: Scope) -> bool:
    if before == after:  # `before` never holds an unknown
        return True
    if scope.compare_marks and is_marked(before) != is_marked(after):
        return False
    before, after = unwrap(before), unwrap(after)
    if isinstance(after, Unknown):
        return scope.excuses_unknown(after, place)
    if isinstance(before, Document) and isinstance(after, Document):
        return same(before.value, after.value, place, scope.entering_document(place))
    if isinstance(before, dict) and isinstance(after, dict):
        return _same_fields(before, after, place, scope)
    if isinstance(before, list) and isinstance(after, list):
        return _same_elements(before, after, place, scope)
    if isinstance(before, str) and isinstance(after, str) and (separator := place.allows.separator):
        return _same_elements([*before.split(separator)], [*after.split(separator)], place, scope)
    return before == after


def _same_fields(before: dict[str, Value], after: dict[str, Value], place: Place, scope: Scope) -> bool:
    if after.keys() - before.keys():
        return False
    return all(
        is_excused_null(old, after[name], scope) or same(old, after[name], place.field(name), scope)
        if name in after
        else scope.excuses_absence(old)
        for name, old in before.items()
    )


def is_excused_null(before: Value, after: Value, scope: Scope) -> bool:
    marks_agree = not scope.compare_marks or is_marked(before) == is_marked(after)
    return unwrap(after) is None and marks_agree and scope.excuses_null(before)


def _same_elements(before: list[Value], after: list[Value], place: Place, scope: Scope) -> bool:
    allows, scope = place.allows, scope.entering_list(place, before, after)

    def equal(old: int, new: int) -> bool:
        return same(before[old], after[new], place.element, scope)

    if len(before) == len(after) and all(equal(index, index) for index in range(len(before))):
        return True
    if not (allows.reorder or allows.dropped or allows.injected):
        return False

    candidates = group(tokens(after, place, scope))
    pairs: list[Pair] = []
    for token, olds in group(tokens(before, place, scope)).items():
        pairs += match(before, after, olds, candidates.get(token, []), equal)
    removed = set(range(len(before))) - {old for old, _ in pairs}
    added = set(range(len(after))) - {new for _, new in pairs}
    return (
        all(allows.injects(before[old]) for old in removed)
        and all(allows.drops(after[new]) for new in added)
        and bool(allows.reorder or removed or added)
        and order_dependence(before, after, pairs, allows.guards) is None
    )


def tokens(elements: list[Value], place: Place, scope: Scope) -> list[Hashable]:
    """One token for each element; elements with different tokens are not the same."""
    ignored = scope.loose_fields(place)
    return [*map(hash, map(fingerprint, elements, repeat(ignored)))]
