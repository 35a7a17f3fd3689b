"""From the orders that lists need to the order of each literal behind them."""

from __future__ import annotations

import heapq
from collections import ChainMap, Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tfwrap.address import is_within, without_instance_keys
from tfwrap.config.source import Literal, Location, Source, SourceError
from tfwrap.fix.locate import Located, locate
from tfwrap.fix.outlook import Reorder
from tfwrap.fix.permute import Orders
from tfwrap.fix.scopes import ModuleInstance
from tfwrap.fix.terms import Sorted
from tfwrap.fix.users import Users, users_of

Pairs = set[tuple[int, int]]
"""Slots of one literal, the first of which must come before the second."""
Needs = dict[Literal, Pairs]


@dataclass(frozen=True, eq=False)
class TextEdit:
    """The reorders that share literals, and the orders that end them. It is kept or dropped as a whole."""

    reorders: list[Reorder]
    orders: Orders
    users: Users

    @property
    def other_users(self) -> Users:
        own = {(without_instance_keys(reorder.address), reorder.position[0]) for reorder in self.reorders}
        return {user: place for user, place in self.users.items() if (user.address, user.attribute) not in own}


@dataclass(frozen=True)
class Refusal:
    reorder: Reorder
    reason: str
    place: Location | None = None
    unsteady: bool = False  # whether the API's order changes, so that none is worth writing
    sortable: bool = False  # whether nothing speaks against the API's order itself


def orders_of(edits: Iterable[TextEdit]) -> Orders:
    return {literal: order for edit in edits for literal, order in edit.orders.items()}


def sources(edits: Iterable[TextEdit]) -> list[Source]:
    return sorted({literal.place.source for literal in orders_of(edits)}, key=lambda source: source.name)


def arrange(
    root: ModuleInstance,
    reorders: Iterable[Reorder],
    address: str | None,
    why_not_editable: Callable[[Source], str | None],
) -> tuple[list[TextEdit], list[Refusal]]:
    """Each reorder in `address` ends up in one edit or one refusal. The others count only if their order matters."""
    refusals: list[Refusal] = []
    located: dict[Reorder, Located] = {}
    pinned: dict[Literal | Sorted, Reorder] = {}
    for reorder in reorders:
        try:
            found = locate(root, reorder)
        except SourceError as error:
            refusals.append(Refusal(reorder, reorder.order_matters or error.reason, error.place, sortable=True))
            continue
        if reorder.order_matters:
            refusals.append(Refusal(reorder, reorder.order_matters, found.place))
            pinned |= {rank.among: reorder for item in found.items for rank in item.ranks}
        elif is_within(reorder.address, address):
            located[reorder] = found
    refusals = [refusal for refusal in refusals if is_within(refusal.reorder.address, address)]

    def forbidden(literal: Literal) -> str | None:
        if literal in pinned:
            return f"the same text also sets {pinned[literal]}, where order matters"
        return why_not_editable(literal.place.source)

    needs: dict[Reorder, Needs] = {}
    for reorder, found in located.items():
        try:
            needs[reorder] = _needs(found, reorder.wanted, forbidden)
        except SourceError as error:
            refusals.append(Refusal(reorder, error.reason, error.place, sortable=not pinned))
    for refusal in _conflicts(needs):
        refusals.append(refusal)
        del needs[refusal.reorder]
    groups = [
        (group, _with_additions_last({r: located[r] for r in group}, forbidden) or _orders(needs[r] for r in group))
        for group in _groups(needs)
    ]
    try:
        users = users_of(root, [literal for _, orders in groups for literal in orders]) if groups else {}
    except SourceError as error:
        return [], [*refusals, *(Refusal(r, f"{error.reason}, which may use it too", located[r].place) for r in needs)]
    edits = [TextEdit(group, orders, dict(ChainMap(*(users[moved] for moved in orders)))) for group, orders in groups]
    return edits, refusals


def _needs(found: Located, wanted: Sequence[int], forbidden: Callable[[Literal], str | None]) -> Needs:
    """Two neighbours get their order from the outermost literal in which their slots differ."""
    needs: Needs = {}
    for first, second in pairwise(found.items[index].ranks for index in wanted):
        for one, other in zip(first, second, strict=False):
            if one.slot == other.slot:
                continue
            if isinstance(one.among, Literal):
                needs.setdefault(one.among, set()).add((one.slot, other.slot))
            elif one.slot > other.slot:
                raise SourceError(*one.among)
            break
    for literal, pairs in needs.items():
        if _order(literal, pairs) is None:
            raise SourceError("the API mixes elements that come from different lists or blocks", literal.place)
        if _moves(pairs) and (reason := forbidden(literal)):
            raise SourceError(reason, literal.place)
    if not any(map(_moves, needs.values())):
        raise SourceError("tfwrap cannot tell which text gives which element", found.place)
    return needs


def _with_additions_last(group: Mapping[Reorder, Located], forbidden: Callable[[Literal], str | None]) -> Orders | None:
    """Ahead of the others, an element that the plan adds would keep them from their old indexes."""
    needs = []
    for reorder, found in group.items():
        added = sorted(set(range(len(found.items))).difference(reorder.wanted))
        try:
            needs.append(_needs(found, [*reorder.wanted, *added], forbidden))
        except SourceError:
            return None
    orders = _orders(needs)
    return orders if len(orders) == sum(map(_moves, _merged(needs).values())) else None


def _conflicts(needs: Mapping[Reorder, Needs]) -> list[Refusal]:
    refusals: dict[Reorder, Refusal] = {}
    for literal, pairs in _merged(needs.values()).items():
        if _order(literal, pairs) is None:
            rivals = [reorder for reorder in needs if literal in needs[reorder]]
            for reorder in rivals:
                other = next(rival for rival in rivals if needs[rival][literal] != needs[reorder][literal])
                reason = f"the same text also sets {other}, which needs another order"
                refusals.setdefault(reorder, Refusal(reorder, reason, literal.place))
    return list(refusals.values())


def _groups(needs: Mapping[Reorder, Needs]) -> list[list[Reorder]]:
    """Reorders that are linked by literals which move."""
    moving = {literal for literal, pairs in _merged(needs.values()).items() if _moves(pairs)}
    groups: list[tuple[set[Literal], list[Reorder]]] = []
    for reorder in needs:
        literals = moving.intersection(needs[reorder])
        linked = [group for group in groups if not literals.isdisjoint(group[0])]
        groups = [group for group in groups if literals.isdisjoint(group[0])]
        members = [member for _, others in linked for member in others]
        groups.append((literals.union(*(others for others, _ in linked)), [*members, reorder]))
    return [members for _, members in groups]


def _merged(needs: Iterable[Needs]) -> Needs:
    merged: Needs = {}
    for need in needs:
        for literal, pairs in need.items():
            merged.setdefault(literal, set()).update(pairs)
    return merged


def _orders(needs: Iterable[Needs]) -> Orders:
    """For the literals that must move and can."""
    merged = _merged(needs)
    return {literal: order for literal, pairs in merged.items() if _moves(pairs) and (order := _order(literal, pairs))}


def _moves(pairs: Pairs) -> bool:
    return any(first > second for first, second in pairs)


def _order(literal: Literal, pairs: Pairs) -> list[int] | None:
    """The order that honours every pair, in which slots that no pair names stay put. None if there is none."""
    named = sorted({slot for pair in pairs for slot in pair})
    waits_for = Counter(second for _, second in pairs)
    followers: dict[int, list[int]] = {slot: [] for slot in named}
    for first, second in pairs:
        followers[first].append(second)
    ready = [slot for slot in named if not waits_for[slot]]
    order = list(range(len(literal.slots)))
    for position in named:
        if not ready:
            return None
        order[position] = slot = heapq.heappop(ready)
        for follower in followers[slot]:
            waits_for[follower] -= 1
            if not waits_for[follower]:
                heapq.heappush(ready, follower)
    return order
