"""Drafts: the rule that one difference needs, with its values as a rule states them. None holds a secret."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from tfwrap.allow.model import RefusalError
from tfwrap.plan.values import Boolean, Document, Secret, Unknown, Value, Verbatim, walk
from tfwrap.proof.excuses import Scope
from tfwrap.proof.patterns import match_text
from tfwrap.proof.place import Place
from tfwrap.rules.paths import literal_glob


class RealChangeError(RefusalError):
    """A difference is no noise of a kind that is looked for."""


class Draft(NamedTuple):
    """Drafts for one place and kind merge into one rule."""

    place: Place
    kind: str
    keys: Mapping[str, Any]
    sides: tuple[list[Value], ...] = ()  # a list's two sides, unless they are sensitive


class Spot(NamedTuple):
    place: Place  # under the live rules
    guide: Place  # under all rules and the catalog, which suggest what to draft
    scope: Scope
    covering: Draft | None = None  # that of the nearest list around it that has one

    def field(self, name: str) -> Spot:
        return Spot(self.place.field(name), self.guide.field(name), self.scope, self.covering)

    def element(self, covering: Draft | None) -> Spot:
        scope = self.scope._replace(lists_around=self.scope.lists_around + self.place.list_rules)
        return Spot(self.place.element, self.guide.element, scope, covering or self.covering)

    def within(self, scope: Scope) -> Spot:
        return self._replace(scope=scope)

    @property
    def is_secret(self) -> bool:
        return self.scope.secret_at is not None

    @property
    def name(self) -> str:
        """As much of the path as may be printed."""
        return ".".join(self.place.path if self.scope.secret_at is None else self.scope.secret_at)

    def draft(self, kind: str, **keys: Any) -> Draft:
        """Raises RefusalError if the path itself is part of a secret."""
        if self.is_secret and self.scope.secret_at != self.place.path:
            raise RefusalError(
                f"the noise lies inside the sensitive value {self.name}, and a rule would reveal its path"
            )
        return Draft(self.place, kind, keys)


_FRACTION = re.compile(r"-?(0|[1-9]\d*)\.\d+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def exact_value(value: Value, spot: Spot) -> Any:
    """For `from` and `to`; None stands for null. Raises RefusalError if no rule may or can state the value."""
    _check(value, spot)
    return _as_toml(value, spot)


def exact_pattern(value: Value, spot: Spot) -> str | dict[str, str]:
    """For `match`. Raises RefusalError if no rule may state the value."""
    _check(value, spot)
    if isinstance(value, dict):
        return {name: literal_glob(match_text(item)) for name, item in value.items()}
    return literal_glob(match_text(value))


def _check(value: Value, spot: Spot) -> None:
    items = list(walk(value))
    if spot.is_secret or any(isinstance(item, Secret) for item in items):
        raise RefusalError(f"what changes in {spot.name} is sensitive, and a rule would quote it")
    if any(isinstance(item, Unknown) for item in items):
        raise RefusalError(f"what changes in {spot.name} is partly unknown, so no rule can state it")
    texts = (text for item in items for text in (item if isinstance(item, dict) else [item]))
    if any(isinstance(text, str) and _SURROGATE.search(text) for text in texts):
        raise _unwritable(spot)


def _as_toml(value: Value, spot: Spot) -> Any:
    if isinstance(value, dict):
        return {name: _as_toml(item, spot) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        if None in value:
            raise _unwritable(spot)
        return [_as_toml(item, spot) for item in value]
    if isinstance(value, Verbatim):
        if not _FRACTION.fullmatch(value.text):
            raise _unwritable(spot)
        return Decimal(value.text)
    return value.text if isinstance(value, Document) else bool(value) if isinstance(value, Boolean) else value


def _unwritable(spot: Spot) -> RefusalError:
    return RefusalError(f"what changes in {spot.name} cannot be written in TOML")
