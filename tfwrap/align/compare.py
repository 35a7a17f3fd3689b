"""Building the aligned difference between two values."""

from tfwrap.align.equality import is_excused_null
from tfwrap.align.matching import Pair
from tfwrap.align.order import order_dependence
from tfwrap.align.pairing import is_composite, pair_elements
from tfwrap.align.sequence import moved_pairs
from tfwrap.align.tolerance import Place, Scope
from tfwrap.align.tree import (
    Diff,
    DocumentDiff,
    Edit,
    Element,
    Kind,
    ListDiff,
    ObjectDiff,
    SecretDiff,
    nodes,
    only_empties,
)
from tfwrap.plan.values import Document, Secret, Unknown, Value, is_marked, is_zero, unwrap

_CHANGED = Kind.CHANGED


def compare_resource(before: dict[str, Value], after: dict[str, Value], place: Place, scope: Scope) -> ObjectDiff:
    fields = _compare_fields(before, after, place, scope)
    for name, diff in fields.items():
        if not diff.real and not diff.noisy and _nulls_without_cause(diff):
            fields[name] = (
                compare(before[name], after[name], place.field(name), scope._replace(exact_nulls=True)) or diff
            )
    return _object(before, after, fields)


def _nulls_without_cause(diff: Diff) -> bool:
    """Legacy providers null the fields of a list that changes. In a list at rest, somebody asked for it."""
    if any(isinstance(node, ListDiff) and node.place.allows.has_rule for node in nodes(diff)):
        return False
    return any(isinstance(node, Edit) and node.kind is Kind.EMPTIED for node in nodes(diff))


def compare(before: Value, after: Value, place: Place, scope: Scope) -> Diff | None:
    """None if the values are identical."""
    if before == after:
        return None
    if type(before) is dict and type(after) is dict:
        fields = _compare_fields(before, after, place, scope)
        return _object(before, after, fields) if fields else None
    if isinstance(before, list) and isinstance(after, list):
        return _compare_lists(before, after, place, scope)
    if isinstance(before, str) and isinstance(after, str) and (separator := place.allows.separator):
        return _compare_lists([*before.split(separator)], [*after.split(separator)], place, scope, separator)
    if isinstance(before, Secret) or isinstance(after, Secret):
        return _compare_secrets(before, after, place, scope)
    if isinstance(before, Document) and isinstance(after, Document):
        inner = compare(before.value, after.value, place, scope.entering_document(place))
        return DocumentDiff(inner, inner.real, inner.noisy) if inner else DocumentDiff(None, 0, False)
    if isinstance(after, Unknown) and scope.excuses_unknown(after, place):
        return Edit(before, after, Kind.COMPUTED, 0)
    return Edit(before, after, Kind.CHANGED, 1)


def _compare_secrets(before: Value, after: Value, place: Place, scope: Scope) -> Diff | None:
    remarked = scope.compare_marks and is_marked(before) != is_marked(after)
    inner = compare(unwrap(before), unwrap(after), place, scope)
    if not remarked and inner is None:
        return None
    if not remarked and isinstance(inner, Edit) and inner.kind is Kind.COMPUTED:
        return Edit(before, after, Kind.COMPUTED, 0)
    real = remarked or bool(inner and inner.real)
    return SecretDiff(place, before, after, inner, remarked, int(real), bool(inner and inner.noisy))


def _compare_fields(before: dict[str, Value], after: dict[str, Value], place: Place, scope: Scope) -> dict[str, Diff]:
    fields: dict[str, Diff] = {}
    lost = False
    for name, old in before.items():
        if name not in after:
            lost, free = True, scope.excuses_absence(old)
            fields[name] = Edit(old, None, Kind.EMPTIED if free else Kind.REMOVED, int(not free))
        elif old == (new := after[name]):
            continue
        elif type(new) is type(old) and (
            type(new) is int or (type(new) is str and not place.field(name).allows.separator)
        ):
            fields[name] = Edit(old, new, _CHANGED, 1)  # the usual case, spared the calls below
        elif is_excused_null(old, new, scope):
            fields[name] = Edit(old, new, Kind.EMPTIED, 0)
        elif new is None and scope.in_list and not scope.exact_nulls and is_zero(old):
            fields[name] = Edit(old, new, Kind.ZEROED, 1)
        elif diff := compare(old, new, place.field(name), scope):
            fields[name] = diff
    if lost or len(after) != len(before):
        fields |= {name: Edit(None, new, Kind.ADDED, 1) for name, new in after.items() if name not in before}
    return fields


def _object(before: dict[str, Value], after: dict[str, Value], fields: dict[str, Diff]) -> ObjectDiff:
    real, noisy = 0, False
    for diff in fields.values():
        real += diff.real
        noisy |= diff.noisy
    return ObjectDiff(before, after, fields, real, noisy)


def _compare_lists(
    before: list[Value], after: list[Value], place: Place, scope: Scope, separator: str | None = None
) -> ListDiff | None:
    scope = scope.entering_list(place, before, after)
    pairs = pair_elements(before, after, place, scope)
    moved = moved_pairs(pairs) if len(pairs) > 1 else set()
    elements = _lay_out(len(before), len(after), pairs, moved)
    inner = place.element
    real = known_bugs = 0
    shifts = noise_inside = False
    for element in elements:
        old, new = element.old, element.new
        if old is not None and new is not None:
            shifts = shifts or (old != new and is_composite(before[old]))
            if diff := compare(before[old], after[new], inner, scope):
                element.diff = diff
                real += diff.real
                noise_inside |= diff.noisy
            continue
        if old is not None:
            element.known_bug = place.allows.injects(before[old])
        elif new is not None:
            element.known_bug = place.allows.drops(after[new])
        known_bugs += element.known_bug
        real += not element.known_bug
    if all(element.old == element.new and not element.diff for element in elements):
        return None

    noise = bool(moved or known_bugs or shifts or _churns(elements))
    order_matters = order_dependence(before, after, pairs, place.allows.guards) if moved else None
    return ListDiff(
        place,
        before,
        after,
        elements,
        separator,
        len(moved),
        known_bugs,
        order_matters,
        noise,
        real,
        noise or noise_inside,
    )


def _churns(elements: list[Element]) -> bool:
    """Whether one element's change makes untouched ones differ too, as in a legacy provider's sets."""
    churned = [only_empties(element.diff) for element in elements if element.diff]
    return any(churned) and (not all(churned) or any(element.old != element.new for element in elements))


def _lay_out(old_count: int, new_count: int, pairs: list[Pair], moved: set[Pair]) -> list[Element]:
    old_of = {new: old for old, new in pairs}
    removed = sorted(set(range(old_count)).difference(old_of.values()), reverse=True)
    elements = []
    for new in range(new_count):
        old = old_of.get(new)
        moves = (old, new) in moved
        while removed and not moves and removed[-1] <= (new if old is None else old):
            elements.append(Element(removed.pop(), None))
        elements.append(Element(old, new, None, moves))
    return elements + [Element(old, None) for old in reversed(removed)]
