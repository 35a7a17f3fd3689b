"""Which differences are free: by place in the resource, and by what encloses the value."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tfwrap.plan.values import Origin, Path, Unknown, Value, is_zero, marked_positions, unwrap

Matcher = Callable[[Value], bool]


class Guard(NamedTuple):
    """Elements that agree on these fields must keep their relative order."""

    fields: tuple[str, ...]
    even_if_empty: bool = True


@dataclass(frozen=True)
class Allowance:
    """What the rules say about one place. The default allows nothing."""

    reorder: bool = False
    has_rule: bool = False
    key: tuple[str, ...] = ()
    guards: tuple[Guard, ...] = ()
    zero_is_null: bool = False
    separator: str | None = None
    joined_fields: frozenset[str] = frozenset()  # fields further in that have a separator
    dropped: tuple[Matcher, ...] = ()
    injected: tuple[Matcher, ...] = ()
    computed: bool = False
    empty_keys_may_go: bool = False  # if the value here is a JSON string

    def drops(self, element: Value) -> bool:
        return any(matches(element) for matches in self.dropped)

    def injects(self, element: Value) -> bool:
        return any(matches(element) for matches in self.injected)


class Place:
    """A position in a resource, without indexes. Each is looked up in the rules once."""

    def __init__(self, lookup: Callable[[Place], Allowance], path: Path = (), nesting: int = 0) -> None:
        self.path = path
        # A list directly inside a list has the same path, yet needs a rule of its own.
        self.rule_path = (*path, *"*" * nesting)
        self._lookup = lookup
        self._nesting = nesting
        self._fields: dict[str, Place] = {}

    @cached_property
    def allows(self) -> Allowance:
        return self._lookup(self)

    @cached_property
    def element(self) -> Place:
        return Place(self._lookup, self.path, self._nesting + 1)

    def field(self, name: str) -> Place:
        if name not in self._fields:
            self._fields[name] = Place(self._lookup, (*self.path, name))
        return self._fields[name]

    def at(self, path: Path) -> Place:
        return self.field(path[0]).at(path[1:]) if path else self


class Scope(NamedTuple):
    """What holds for a value because of the resource, lists and JSON strings around it."""

    inputs_known: Callable[[], bool]  # whether nothing that feeds the resource is unknown
    unknown_paths: tuple[Path, ...] = ()
    compare_marks: bool = False
    exact_nulls: bool = False
    in_list: bool = False
    zero_is_null: bool = False
    empty_keys_may_go: bool = False

    def entering_list(self, place: Place, before: list[Value], after: list[Value]) -> Scope:
        marks_stay = self.compare_marks and set(marked_positions(before)) == set(marked_positions(after))
        return self._replace(
            in_list=True,
            zero_is_null=self.zero_is_null or place.allows.zero_is_null,
            compare_marks=self.compare_marks and not marks_stay,
        )

    def entering_document(self, place: Place) -> Scope:
        return self._replace(exact_nulls=True, empty_keys_may_go=place.allows.empty_keys_may_go)

    def loose_fields(self, place: Place) -> frozenset[str]:
        """Fields in the list's elements whose values may differ between elements that are the same."""
        depth = len(place.path)
        unknown = (path[-1] for path in self.unknown_paths if len(path) > depth and path[:depth] == place.path)
        return place.allows.joined_fields.union(unknown)

    def excuses_unknown(self, unknown: Unknown, place: Place) -> bool:
        if not place.allows.computed or unknown.origin is Origin.CONFIGURATION:
            return False
        return unknown.origin is Origin.PROVIDER or self.inputs_known()

    def excuses_null(self, before: Value) -> bool:
        """Whether a field that held `before` may now be null."""
        if not self.in_list or self.exact_nulls:
            return False
        return unwrap(before) == "" or (self.zero_is_null and is_zero(unwrap(before)))

    def excuses_absence(self, before: Value) -> bool:
        """Whether a key that held `before` may be gone."""
        return self.empty_keys_may_go and before in ([], {})
