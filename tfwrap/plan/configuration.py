"""What a plan shows of the configuration: which fields it sets, and what they refer to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from tfwrap.plan.values import Boolean, FieldPath, Origin, Value

# Beyond this many sibling blocks, telling them apart costs more than it is worth.
MAX_BLOCKS = 300


@dataclass(frozen=True, slots=True)
class Argument:
    is_constant: bool = False
    constant: Value = None
    references: tuple[str, ...] = ()


Arguments: TypeAlias = "dict[str, Argument | Arguments | list[Arguments]]"
"""The expressions and nested blocks of one block. Dynamic blocks are left out."""


class Configuration(Protocol):
    """Addresses have no instance keys, unless they are called an instance."""

    def body(self, address: str) -> Arguments | None:
        """A resource's block; None if the plan does not show it."""

    def recorded_dependencies(self, instance: str) -> list[str] | None:
        """All resources that the refreshed state says can feed the instance; None if it is not in that state."""

    def references(self, address: str) -> list[str] | None:
        """What a resource, `var.NAME`, `output.NAME` or module refers to directly; None if that is not shown."""


def references_in(node: Argument | Arguments | list[Arguments]) -> Iterator[str]:
    """All that the expressions in a body refer to, as written."""
    if isinstance(node, Argument):
        yield from node.references
    else:
        for nested in node.values() if isinstance(node, dict) else node:
            yield from references_in(nested)


def paths_set_in(node: Argument | Arguments | list[Arguments] | Value, path: FieldPath = ()) -> Iterator[FieldPath]:
    """The fields to which a body visibly gives a value, also inside constants."""
    if isinstance(node, Argument) and node.is_constant:
        yield from paths_set_in(node.constant, path)
    elif isinstance(node, list):
        for item in node:
            yield from paths_set_in(item, path)
    elif node is not None:
        yield path
        for name, nested in node.items() if isinstance(node, dict) else ():
            yield from paths_set_in(nested, (*path, name))


def paths_set_by_calls(node: Argument | Arguments | list[Arguments], path: FieldPath = ()) -> Iterator[FieldPath]:
    """The fields whose expression is no constant and refers to nothing. It can be unknown by itself, as `uuid()` is."""
    if isinstance(node, Argument):
        yield from [path] * (not node.is_constant and not node.references)
    elif isinstance(node, list):
        for block in node:
            yield from paths_set_by_calls(block, path)
    else:
        for name, nested in node.items():
            yield from paths_set_by_calls(nested, (*path, name))


@dataclass(frozen=True)
class Declared:
    """The block that a planned object comes from; `body` is None where the plan does not show it.

    A plan does not tell a set from a list, and a set's elements are in another order than its
    blocks. `rivals` are the other blocks that the object could therefore come from.
    """

    body: Arguments | None
    rivals: tuple[Arguments, ...] = ()

    def origin(self, name: str, could_be_block: bool) -> Origin:
        """Who leaves the field `name` unknown."""
        if self.body is not None and _sets(self.body, name):
            return Origin.CONFIGURATION
        # A block's absence shows nothing, since it may be a dynamic one.
        if self.body is None or could_be_block or any(_sets(rival, name) for rival in self.rivals):
            return Origin.UNSEEN
        return Origin.PROVIDER

    def of_object(self, name: str) -> Declared:
        nested = self._nested(name)
        return Declared(nested) if isinstance(nested, dict) else UNSEEN

    def of_elements(self, name: str, elements: list[Any]) -> list[Declared]:
        blocks = self._nested(name)
        if (
            not isinstance(blocks, list)
            or len(blocks) != len(elements)
            or len(blocks) > MAX_BLOCKS
            or not all(map(_could_yield, blocks, elements))
        ):
            return [UNSEEN] * len(elements)
        return [
            Declared(own, tuple(block for block in blocks if block is not own and _could_yield(block, element)))
            for own, element in zip(blocks, elements, strict=True)
        ]

    def _nested(self, name: str) -> Argument | Arguments | list[Arguments] | None:
        return None if self.body is None or self.rivals else self.body.get(name)


UNSEEN = Declared(None)
_SCALARS = (str, int, Boolean)
_NULL = Argument(is_constant=True)


def _sets(body: Arguments, name: str) -> bool:
    return body.get(name, _NULL) != _NULL


def _could_yield(block: Arguments, element: Value) -> bool:
    """Whether no constant in the block contradicts the planned element."""
    if not isinstance(element, dict):
        return False
    for name, expression in block.items():
        constant, planned = expression.constant if isinstance(expression, Argument) else None, element.get(name)
        comparable = isinstance(constant, _SCALARS) and isinstance(planned, _SCALARS)
        if comparable and str(constant).lower() != str(planned).lower():
            return False
    return True
