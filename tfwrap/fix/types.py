"""What a variable's type does to its value: sets lose their order, and optional attributes get their defaults."""

from collections.abc import Callable

from tfwrap.fix.syntax import Expression, Kind
from tfwrap.fix.terms import Item, Items, Shape, Term, as_set


def converted(term: Term, declared: Expression | None, evaluate: Callable[[Expression], Term]) -> Term:
    """`evaluate` is for the defaults inside the type."""
    if declared is None or declared.kind is not Kind.CALL or not declared.parts:
        return term
    name, inner, place = declared.name, declared.parts[0], declared.place

    def attribute(key: str, kind: Expression) -> Term:
        def given() -> Shape:
            value = term.fields().get(key)
            if (value is None or value.shape is None) and kind.name == "optional" and len(kind.parts) > 1:
                value = evaluate(kind.parts[1])
            return value.shape if value else None

        return converted(Term(term.place, given), kind.parts[0] if kind.name == "optional" else kind, evaluate)

    def shape() -> Shape:
        if term.shape is None:
            return None
        if name in ("list", "set"):
            items = (as_set(term, place) if name == "set" else term.items()).items
            return Items([Item(converted(item.term, inner, evaluate), item.ranks) for item in items], name == "set")
        if name == "map":
            return {key: converted(value, inner, evaluate) for key, value in term.fields().items()}
        if name == "object":
            keys = [evaluate(key).string() for key in inner.parts[::2]]
            return {key: attribute(key, kind) for key, kind in zip(keys, inner.parts[1::2], strict=True)}
        return term.shape

    return Term(term.place, shape)
