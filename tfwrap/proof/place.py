"""A place in a resource, and the live rules that name it."""

from __future__ import annotations

from functools import cached_property, lru_cache

from tfwrap.plan.values import FieldPath
from tfwrap.rules.model import LIST_KINDS, Entry, Rule
from tfwrap.rules.paths import Steps, names_place_or_parent, steps_left
from tfwrap.rules.selection import LiveRules


class Place:
    """A position without indexes. Each is looked up in the rules once."""

    def __init__(self, live: LiveRules, parent: Place | None = None, path: FieldPath = (), nesting: int = 0) -> None:
        self.live = live
        self.parent = parent
        self.path = path
        self.is_element = nesting > 0
        # A list's elements have the list's path, yet a rule names them with one more step.
        self.steps: Steps = (*path, *[None] * nesting)
        self._fields: dict[str, Place] = {}

    def field(self, name: str) -> Place:
        if name not in self._fields:
            self._fields[name] = Place(self.live, self, (*self.path, name))
        return self._fields[name]

    @cached_property
    def element(self) -> Place:
        return Place(self.live, self, self.path, len(self.steps) - len(self.path) + 1)

    def at(self, steps: Steps) -> Place:
        return (self.element if steps[0] is None else self.field(steps[0])).at(steps[1:]) if steps else self

    @cached_property
    def vetoed(self) -> bool:
        return any(veto.names(self.steps) for veto in self.live.vetoes)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return () if self.vetoed else tuple(rule for rule in self.live.allow if rule.names(self.steps))

    def of_kind(self, *kinds: str) -> tuple[Rule, ...]:
        return self.rules and tuple(rule for rule in self.rules if rule.kind in kinds)

    @cached_property
    def ordered(self) -> Entry | None:
        """The `[[ordered]]` entry for a list here. The catalog's yields to a user's rule without globs."""
        overruled = any(not rule.built_in and not rule.has_globs for rule in self.of_kind(*LIST_KINDS))
        named = (entry for entry in self.live.ordered if entry.names(self.path) or entry.names(self.steps))
        return next((entry for entry in named if not (entry.built_in and overruled)), None)

    @cached_property
    def list_rules(self) -> tuple[Rule, ...]:
        """The rules that cover a list here."""
        return () if self.ordered else self.of_kind(*LIST_KINDS)

    @cached_property
    def computing_rules(self) -> tuple[Rule, ...]:
        """The rules that let the value here turn unknown."""
        rules = () if self.vetoed else self.live.allow
        return tuple(r for r in rules if any(names_place_or_parent(p, self.path) for p in r.computed_patterns))

    @cached_property
    def rules_inside(self) -> tuple[Rule, ...]:
        """The rules that name this place, or one that could lie inside it."""
        return tuple(rule for rule in self.live.allow if steps_left(rule.pattern, self.path) is not None)


@lru_cache(maxsize=256)
def root_place(live: LiveRules) -> Place:
    """The resource itself. Resources with the same rules share their places."""
    return Place(live)
