"""One difference's need for a rule, and the spot in a change at which it is found."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from tfwrap.plan.values import Value
from tfwrap.proof.excuses import Scope
from tfwrap.proof.place import Place
from tfwrap.proposals.model import RefusalError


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
