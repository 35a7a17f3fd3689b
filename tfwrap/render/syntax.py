"""Whether a list of objects is written as blocks, which the JSON does not say."""

from __future__ import annotations

from dataclasses import dataclass

from tfwrap.plan.values import Value, unwrap
from tfwrap.plantext.entries import TextEntry


@dataclass(frozen=True)
class Syntax:
    """`attributes` are the names that Terraform's text assigns with `=`; None where there is no text."""

    attributes: frozenset[str] | None = None

    @classmethod
    def of(cls, entries: list[TextEntry]) -> Syntax:
        names, pending = set(), list(entries)
        while pending:
            entry = pending.pop()
            if entry.is_block:
                pending += entry.children
            elif entry.name:
                names.add(entry.name)
        return cls(frozenset(names))

    def is_attribute(self, name: str) -> bool:
        return self.attributes is not None and name in self.attributes

    def is_blocks(self, name: str, *values: Value) -> bool:
        """For a field of a block. Below an attribute, nothing is a block."""
        if self.is_attribute(name) or not all(isinstance(value, list) for value in values):
            return False
        elements = [element for value in values if isinstance(value, list) for element in value]
        return bool(elements) and all(isinstance(unwrap(element), dict) for element in elements)
