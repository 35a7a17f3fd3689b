"""The few fields by which a reader can tell an element from the others in its list."""

from collections import Counter
from functools import cached_property

from tfwrap.align.likeness import name_rank
from tfwrap.plan.values import Document, Secret, Unknown, Value
from tfwrap.render.style import field_name
from tfwrap.render.values import inline

MOST_FIELDS = 3
LONGEST_VALUE = 72


class Identities:
    def __init__(self, elements: list[Value], key: tuple[str, ...]) -> None:
        self._elements = elements
        self._key = key

    def fields(self, element: Value) -> dict[str, str]:
        """Field names, dotted where nested, with their values as printed."""
        candidates = _candidates(element)
        if keyed := {name: candidates[name] for name in self._key if name in candidates}:
            return keyed
        ranked = sorted(candidates.items(), key=self._rank)
        return dict(ranked[: 1 if ranked and self._counts[ranked[0]] <= 1 else MOST_FIELDS])

    def summary(self, element: Value) -> str:
        """The element on one line: a scalar whole, an object by what identifies it."""
        if isinstance(element, Document):
            return f"jsonencode({self.summary(element.value)})"
        if not isinstance(element, dict):
            return inline(element)
        fields = ", ".join(f"{dotted_name(name)} = {text}" for name, text in self.fields(element).items())
        return f"{{ {fields or '...'} }}"

    def name(self, element: Value) -> str:
        """Shorter still, for a list of many."""
        fields = self.fields(element)
        return "/".join(fields.values()) if fields else _shorten(self.summary(element))

    def _rank(self, field: tuple[str, str]) -> tuple[int, ...]:
        """Best is a unique, plain field that is called like a name and that most elements have."""
        name, text = field
        sharers = self._counts[field]
        return sharers > 1, "." in name, name_rank(name), text.startswith("["), -self._holders[name], sharers

    @cached_property
    def _holders(self) -> Counter[str]:
        return Counter(name for name, _ in self._counts.elements())

    @cached_property
    def _counts(self) -> Counter[tuple[str, str]]:
        return Counter(field for element in self._elements for field in _candidates(element).items())


def dotted_name(name: str) -> str:
    return name if all(field_name(step) == step for step in name.split(".")) else field_name(name)


def _candidates(element: Value, prefix: str = "") -> dict[str, str]:
    if isinstance(element, Document):
        element = element.value
    if isinstance(element, list) and len(element) == 1 and prefix:
        element = element[0]
    found: dict[str, str] = {}
    for name, value in element.items() if isinstance(element, dict) else ():
        if value in (None, "", []) or isinstance(value, (Secret, Unknown, Document)):
            continue
        if isinstance(value, dict) or (isinstance(value, list) and isinstance(value[0], dict)):
            found |= _candidates(value, f"{prefix}{name}.")
        else:
            found[prefix + name] = _shorten(inline(value))
    return found


def _shorten(text: str) -> str:
    """Identifiers tend to differ at their ends, so the middle goes."""
    half = LONGEST_VALUE // 2
    return text if len(text) <= LONGEST_VALUE + 3 else f"{text[:half]}...{text[-half:]}"
