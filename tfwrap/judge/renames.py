"""Finding the objects that are destroyed under one address and created under another."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfwrap.address import steps_of
from tfwrap.align.likeness import NAME_FIELDS
from tfwrap.judge.instances import (
    Compared,
    Row,
    attribute_names,
    certain_pairs,
    differences,
    rows_of,
)
from tfwrap.plan.model import Change, Plan
from tfwrap.report.shifts import Rename

_MOST_EDITS = 2  # A renamed object may differ in so many attributes that its new name does not explain.


def find_renames(plan: Plan, changes: list[Change]) -> list[Rename]:
    """Each destroy and create that are the same object, beyond doubt."""
    by_type: dict[tuple[str, str], tuple[list[Compared], list[Compared]]] = {}
    for change in changes:
        if change.action in ("delete", "create"):
            sides = by_type.setdefault((change.provider, change.type), ([], []))
            sides[change.action == "create"].append(Compared(plan, change))
    return [rename for olds, news in by_type.values() if olds and news for rename in _renames(olds, news)]


def _renames(olds: list[Compared], news: list[Compared]) -> Iterator[Rename]:
    columns = {at for one in olds for at in one.sides[0]} | {at for one in news for at in one.sides[1]}
    rows = rows_of(olds, news, columns)
    # A value that is made from the instance's key changes with it.
    neutral = [
        [_without_keys(row, one) for row, one in zip(*side, strict=True)]
        for side in zip(rows, (olds, news), strict=True)
    ]
    for old, new in certain_pairs(*neutral):
        before, after = neutral[0][old], neutral[1][new]
        shared = sum(isinstance(value, str) for _, value in before.items() & after.items())
        unexplained = {name.partition("\0")[0] for name, _ in before.items() ^ after.items()}
        if len(unexplained) <= min(_MOST_EDITS, shared - 1) and unexplained.isdisjoint(NAME_FIELDS):
            edits = attribute_names(differences(olds[old], news[new]))
            yield Rename(olds[old].change.address, news[new].change.address, edits)


def _without_keys(row: Row, instance: Compared) -> Row:
    keys = [key[2:-2] for _, key in steps_of(instance.change.address) if key.startswith('["') and len(key) > 6]
    pattern = "|".join(map(re.escape, keys))
    return {
        name: re.sub(pattern, "\0", value) if keys and isinstance(value, str) else value for name, value in row.items()
    }
