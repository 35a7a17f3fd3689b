"""What the user asks of `allow` on its command line."""

import sys
from dataclasses import dataclass

from tfwrap.allow.model import Doubt
from tfwrap.rules.paths import read_path

KNOCK_ON, SKIP_APPLY = FLAGS = ("knock_on", "skip_apply")


@dataclass(frozen=True)
class Options:
    addresses: tuple[str, ...]
    every_update: bool
    yes: bool
    reason: str | None
    dry_run: bool
    accept: tuple[str, ...]
    kind: str | None
    any_address: bool
    knock_on: bool
    skip_apply: bool

    @property
    def flags(self) -> list[str]:
        """The keys to set on every rule."""
        return [flag for flag in FLAGS if getattr(self, flag)]

    @property
    def asks(self) -> bool:
        """Whether the questions that must be answered are asked. A pipe can answer them."""
        return not self.yes and (sys.stdin.isatty() or not self.dry_run)

    @property
    def offers(self) -> bool:
        """Whether the optional questions are asked too."""
        return not (self.yes or self.every_update) and sys.stdin.isatty()

    def gives_word(self, doubt: Doubt) -> bool:
        """The word for a bug in a field holds for all inside it. Naming the kind gives it for bugs of that kind."""
        if self.every_update or (doubt.kind and doubt.kind == self.kind):
            return True
        fields = {doubt.field, _unquoted(doubt.field)}
        inside = doubt.kind and any(field.startswith(f"{word}.") for field in fields for word in self.accept)
        return bool(inside) or not fields.isdisjoint(self.accept)


def _unquoted(field: str) -> str:
    return ".".join(step or "*" for step in read_path(field)) if '"' in field else field
