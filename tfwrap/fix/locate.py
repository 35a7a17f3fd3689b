"""From a list in the plan to the text that gives its elements their order."""

from typing import NamedTuple

from tfwrap.address import parse_address
from tfwrap.config.source import Location, SourceError
from tfwrap.fix.outlook import Reorder
from tfwrap.fix.scopes import ModuleInstance
from tfwrap.fix.terms import Member, Members, Term
from tfwrap.plan.values import Unknown, Value, content


class Located(NamedTuple):
    place: Location  # of the argument or the first block, in the resource
    items: list[Member]  # one for each planned element


def locate(root: ModuleInstance, reorder: Reorder) -> Located:
    """Raises SourceError, with the nearest place that is known."""
    place = None
    try:
        term, planned = _resource(root, reorder.address), reorder.planned
        for step in reorder.position:
            place = term.place
            term, planned = _step(term, planned, step)
        place = term.place
        items = (term.split(reorder.separator) if reorder.separator else term.items()).items
    except SourceError as error:
        raise SourceError(error.reason, error.place or place) from None
    except RecursionError:
        raise SourceError("its expression is nested too deeply", place) from None
    if len(items) != len(reorder.elements):
        raise SourceError("tfwrap cannot tell which text gives which element", place)
    return Located(place, items)


def _resource(instance: ModuleInstance, address: str) -> Term:
    parsed = parse_address(address)
    assert parsed
    for call, key in parsed.calls:
        instance = instance.child(call, key)
    block = instance.module.block("resource", parsed.type, parsed.name)
    return instance.scope.of_instance(block, parsed.key).body(block)


def _step(term: Term, planned: Value, step: str | int) -> tuple[Term, Value]:
    planned = content(planned)
    if isinstance(step, str):
        shape = term.content()
        if isinstance(shape, Members) and len(shape.items) == 1:  # a block that the plan holds as an object
            term = shape.items[0].term
        return term.get(step), planned.get(step) if isinstance(planned, dict) else None
    element = planned[step] if isinstance(planned, list) else None
    terms = [item.term for item in term.items().items]
    if not terms:
        raise SourceError("the configuration does not set it", term.place)
    # The plan lists the members of a set in an order of its own, so the index only breaks a tie.
    best = max(range(len(terms)), key=lambda index: (_agreement(terms[index], element), index == step))
    return terms[best], element


def _agreement(term: Term, planned: Value) -> int:
    """How many of the values that the text gives are the planned ones, less how many are not."""
    planned = content(planned)
    try:
        if isinstance(planned, dict):
            return sum(_agreement(field, planned.get(name)) for name, field in term.fields().items())
        if isinstance(planned, list):
            return sum(_agreement(item.term, value) for item, value in zip(term.items().items, planned, strict=False))
        if planned is None or isinstance(planned, Unknown):
            return 0
        return 1 if term.string() == str(planned) else -1
    except SourceError:
        return 0
