"""Globs, dotted paths and element matches, as rule files write them."""

import json
import re
from collections.abc import Mapping
from functools import cache

from tfwrap.align.order import field_at
from tfwrap.plan.values import Document, Path, Unknown, Value, unwrap, walk

ElementPattern = str | Mapping[str, str]


def glob_matches(glob: str, text: str) -> bool:
    """`*` and `?` are wild unless a backslash precedes them. Brackets are literal: addresses are full of them."""
    return _compile(glob).fullmatch(text) is not None if has_wildcard(glob) else glob == text


def has_wildcard(glob: str) -> bool:
    return "*" in glob or "?" in glob


def literal_glob(text: str) -> str:
    """A glob that matches only this text."""
    return re.sub(r"[*?]", r"\\\g<0>", text)


@cache
def _compile(glob: str) -> re.Pattern[str]:
    wild = {"*": ".*", "?": "."}
    return re.compile(
        "".join(wild.get(t) or re.escape(t[-1]) for t in re.findall(r"(?s)\\[*?]|\*(?!\*)|[^*]", glob)), re.S
    )


def steps_left(pattern: Path, path: Path) -> int | None:
    """How many steps of the pattern lie beyond the path; None if they part ways.

    A key with dots in it takes up several steps of the pattern, or one `*`.
    """
    used = 0
    for step in path:
        if pattern[used : used + 1] == ("*",):
            used += 1
            continue
        width = step.count(".") + 1
        if used + width > len(pattern) or ".".join(pattern[used : used + width]) != step:
            return None
        used += width
    return len(pattern) - used


def names_path(pattern: Path, path: Path) -> bool:
    return steps_left(pattern, path) == 0


def names_path_or_parent(pattern: Path, path: Path) -> bool:
    return any(names_path(pattern, path[:length]) for length in range(1, len(path) + 1))


def element_matches(pattern: ElementPattern, element: Value) -> bool:
    if any(isinstance(item, Unknown) for item in walk(element)):
        return False
    if isinstance(pattern, str):
        return not isinstance(unwrap(element), dict) and glob_matches(pattern, match_text(element))
    fields = unwrap(element)
    return isinstance(fields, dict) and all(
        (name in fields or field_at(fields, name) is not None)
        and glob_matches(glob, match_text(field_at(fields, name)))
        for name, glob in pattern.items()
    )


def match_text(value: Value) -> str:
    """What a glob in `match` is held against: null is empty, and lists and objects are compact JSON."""
    value = unwrap(value)
    if isinstance(value, (dict, list)):
        return _compact(value)
    return value.text if isinstance(value, Document) else "" if value is None else str(value)


def _compact(value: Value) -> str:
    value = unwrap(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{_compact(name)}:{_compact(value[name])}" for name in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_compact, value)) + "]"
    if isinstance(value, (str, Document)):
        return json.dumps(match_text(value), ensure_ascii=False)
    return "null" if value is None else str(value)
