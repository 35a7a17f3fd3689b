"""Globs, as rule files write them."""

import re
from functools import cache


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
