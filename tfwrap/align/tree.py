"""The aligned difference between two values.

Every node counts its `real` changes, and knows whether it is `noisy`: whether Terraform's own
drawing of it could show more than those.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, TypeAlias

from tfwrap.align.tolerance import Place
from tfwrap.plan.values import Path, Value


class Kind(Enum):
    CHANGED = auto()
    ADDED = auto()
    REMOVED = auto()
    ZEROED = auto()  # a zero value becomes null, and no rule says that is free
    EMPTIED = auto()  # an empty value becomes null or goes, which is free here
    COMPUTED = auto()  # an excused unknown


@dataclass(slots=True)
class Edit:
    before: Value
    after: Value
    kind: Kind
    real: int
    noisy: ClassVar[bool] = False


@dataclass(slots=True)
class ObjectDiff:
    before: dict[str, Value]
    after: dict[str, Value]
    fields: dict[str, Diff]
    real: int
    noisy: bool


@dataclass(slots=True)
class DocumentDiff:
    """Two JSON strings; `inner` is None if they differ only in white space and key order."""

    inner: Diff | None
    real: int
    noisy: bool


@dataclass(slots=True)
class SecretDiff:
    """Nothing of `inner` may be printed, paths included."""

    place: Place
    before: Value
    after: Value
    inner: Diff | None
    remarked: bool  # the value becomes sensitive, or stops being so
    real: int
    noisy: bool


@dataclass(slots=True)
class Element:
    """One element's index before and after; None on the side that lacks it."""

    old: int | None
    new: int | None
    diff: Diff | None = None
    moved: bool = False
    known_bug: bool = False  # added or removed as a `dropped` or `injected` rule describes

    @property
    def edited(self) -> bool:
        return self.diff is not None and self.diff.real > 0

    @property
    def displaced(self) -> bool:
        return self.old is not None and self.new is not None and self.old != self.new


@dataclass(slots=True)
class ListDiff:
    place: Place
    before: list[Value]
    after: list[Value]
    elements: list[Element]  # in the new order, with removed ones where they stood
    separator: str | None  # if the list is a joined string
    moved: int
    known_bugs: int
    order_matters: str | None
    has_own_noise: bool
    real: int
    noisy: bool

    @property
    def added(self) -> int:
        return sum(element.old is None for element in self.elements)

    @property
    def removed(self) -> int:
        return sum(element.new is None for element in self.elements)

    @property
    def edited(self) -> int:
        return sum(element.edited for element in self.elements)


Diff: TypeAlias = Edit | ObjectDiff | DocumentDiff | SecretDiff | ListDiff
_ONLY_EDITS = frozenset({Edit})


def children(diff: Diff) -> list[Diff]:
    if isinstance(diff, ObjectDiff):
        return list(diff.fields.values())
    if isinstance(diff, ListDiff):
        return [element.diff for element in diff.elements if element.diff]
    return [] if isinstance(diff, Edit) or diff.inner is None else [diff.inner]


def nodes(diff: Diff) -> Iterator[Diff]:
    pending = [diff]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def only_empties(diff: Diff) -> bool:
    """Whether all that changes is that empty values become null, or excused ones unknown."""
    if isinstance(diff, Edit):
        return diff.kind in (Kind.ZEROED, Kind.EMPTIED, Kind.COMPUTED)
    if isinstance(diff, ObjectDiff):
        return all(map(only_empties, diff.fields.values()))
    if isinstance(diff, ListDiff):
        in_place = all(element.old == element.new for element in diff.elements)
        return in_place and all(map(only_empties, children(diff)))
    return not diff.real and not diff.noisy


@dataclass(frozen=True, slots=True)
class FoundList:
    """A list that differs, and as much of its path as may be printed."""

    diff: ListDiff
    shown_path: Path
    sensitive: bool

    @property
    def name(self) -> str:
        return ".".join(self.shown_path)


def find_lists(diff: Diff, secret_at: Path | None = None) -> Iterator[FoundList]:
    if isinstance(diff, SecretDiff) and secret_at is None:
        secret_at = diff.place.path
    if isinstance(diff, ListDiff):
        yield FoundList(diff, diff.place.path if secret_at is None else secret_at, secret_at is not None)
    for child in children(diff):
        if _may_hold_list(child):
            yield from find_lists(child, secret_at)


def _may_hold_list(diff: Diff) -> bool:
    """Saves a generator for each of a long list's flat elements."""
    if type(diff) is ObjectDiff:
        return not _ONLY_EDITS.issuperset(map(type, diff.fields.values()))
    return type(diff) is not Edit
