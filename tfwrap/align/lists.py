"""Laying out a list's paired elements, and naming its noise."""

from tfwrap.align.pairing import is_composite
from tfwrap.align.tree import Element, Noise, only_empties
from tfwrap.plan.values import Value
from tfwrap.proof.matching import Pair


def lay_out(old_count: int, new_count: int, pairs: list[Pair], moved: set[Pair]) -> list[Element]:
    """The elements in the new order, with the removed ones where they stood."""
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


def noise_in(elements: list[Element], before: list[Value], *, is_set: bool, reprints: bool) -> Noise | None:
    """`reprints` says that an edited element of this set counts as noise."""
    if any(element.known_bug for element in elements):
        return Noise.KNOWN_BUG
    if any(element.moved for element in elements):
        return Noise.ORDER
    if not is_set and any(element.displaced and is_composite(before[element.old or 0]) for element in elements):
        return Noise.SHIFT
    # One element's change makes untouched ones differ too, as in a legacy provider's sets.
    churned = [only_empties(element.diff) for element in elements if element.diff]
    if any(churned) and (not all(churned) or any(element.old != element.new for element in elements)):
        return Noise.CHURN
    return Noise.REPRINT if reprints and churned else None
