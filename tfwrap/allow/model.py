"""What `allow` knows of one plan. All of it is plain data, so that it can be kept between two commands."""

from dataclasses import dataclass, field
from typing import Any

Table = dict[str, Any]
"""An `[[allow]]` table."""

OUTPUT_PREFIX = "output."
VALUE, KEYS, ELEMENTS = "value", "keys", "elements"  # What a rule's `match` can name.
_QUOTING_KEYS = frozenset({"match", "from", "to", "where"})


class RefusalError(Exception):
    """No rule may hide the change. The message says why, and holds no value."""


@dataclass(frozen=True)
class Doubt:
    """Something that the plan cannot prove. `--accept FIELD` or a yes at the prompt is the user's word."""

    field: str
    why: str
    kind: str | None = None  # the kind of rule, if the doubt is whether the difference is a provider's bug at all
    table: int = 0  # the index of the proposal's table that it concerns


@dataclass
class Proposal:
    """The rules that would hide one resource or output. Without `tables` or a `refusal`, it is hidden already."""

    address: str  # an output's starts with OUTPUT_PREFIX
    type: str  # empty for an output
    provider: str
    noise: str  # the names of the fields
    tables: list[Table] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)  # for each table, what apply will still do
    shapes: list[str] = field(default_factory=list)  # for each table, what its `match` names
    doubts: list[Doubt] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # `computed` paths to hold against the provider's schema
    refusal: str | None = None
    has_edit: bool = False  # whether it is refused for a difference that the user could still call a bug
    relies_on: list[list[str]] = field(default_factory=list)  # the attribute and kind of each live rule that it needs
    waits: bool = False  # whether it is a knock-on too, which only a second plan can hide
    only_unknowns: bool = False  # whether values only turn unknown, which a second plan cannot undo
    apply_fails: bool = False  # by the catalog
    lacks_values: bool = False  # whether the tables were left out because they quote values

    @property
    def is_hidden(self) -> bool:
        return not (self.tables or self.refusal or self.lacks_values)

    @property
    def quotes_values(self) -> bool:
        return any(not _QUOTING_KEYS.isdisjoint(table) for table in self.tables)


@dataclass
class KnockOns:
    """The changes that may be pending only because of the noise in any of the `causes`. Both hold addresses."""

    causes: list[str]
    waiting: list[str]


@dataclass
class Survey:
    proposals: list[Proposal] = field(default_factory=list)
    knock_ons: list[KnockOns] = field(default_factory=list)
    other_updates: list[str] = field(default_factory=list)  # the addresses that a user could still point at
    can_allow_others: bool = True  # whether `--all` would find a rule for any of those
