"""The sensitive marks in a saved plan.

`show -json` adds the marks of the provider's schema to those in the file. The new value of an update has them
already. An old value has them only if the state had them or was refreshed, and the file does not say whether it was.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from tfwrap.planfile.message import UnreadableError

FieldPath = tuple[str, ...]
"""Field names and map keys, without indexes."""


def mark_tree(value: dict[str, Any], paths: Iterable[Sequence[Any]]) -> Any:
    """The marks in the shape of the value, as `show -json` gives them."""
    tree: Any = {}
    for path in paths:
        tree = _with_mark(value, tree, path)
    return tree


def _with_mark(value: Any, tree: Any, path: Sequence[Any]) -> Any:
    if not path or tree is True:
        return True
    step = path[0]
    if isinstance(value, dict) and isinstance(step, str) and step in value:
        tree = tree or {}
        tree[step] = _with_mark(value[step], tree.get(step), path[1:])
    elif isinstance(value, list) and type(step) is int and 0 <= step < len(value):
        tree = tree or [False] * len(value)
        tree[step] = _with_mark(value[step], tree[step], path[1:])
    else:
        raise UnreadableError
    return tree


def has_schema_marks(old: Any, old_marks: Any, new: Any, new_marks: Any) -> bool:
    """Whether the new value proves that the schema marks nothing which stands unmarked in the old one.

    A schema marks a field in every object that has it, even where it is null. So a field is not sensitive if the new
    value has it unmarked. Nor is a key that an object of the new value lacks: that object is a map.
    """
    before, after = _Places(old, old_marks), _Places(new, new_marks)
    return all(place[:-1] in after.objects and place not in after.marked for place in before.open - after.open)


class _Places:
    def __init__(self, value: Any, marks: Any) -> None:
        self.open: set[FieldPath] = set()
        self.marked: set[FieldPath] = set()
        self.objects: set[FieldPath] = set()
        self._visit(value, marks, ())

    def _visit(self, value: Any, marks: Any, place: FieldPath) -> None:
        if marks is True:
            self.marked.add(place)
            return
        self.open.add(place)
        if isinstance(value, dict):
            self.objects.add(place)
            for name, item in value.items():
                self._visit(item, marks and marks.get(name), (*place, name))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                self._visit(item, marks and marks[index], place)
