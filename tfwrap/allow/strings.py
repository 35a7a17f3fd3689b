"""What two strings could be: one list in two orders, or one text in two spellings."""

import re
from collections import Counter
from functools import cache

from tfwrap.plan.values import Document, Value, text_of
from tfwrap.proof.compare import prove
from tfwrap.proof.excuses import Scope
from tfwrap.proof.place import Place
from tfwrap.rules.model import Rule
from tfwrap.rules.selection import LiveRules

# In a string with structure, a part means something else once it stands elsewhere: a name may move under another
# heading. Brackets and quotes always show structure. What else does depends on the separator.
_NESTING = re.compile(r"""[(){}\[\]<>"'`]""")
_GROUPS = r"[,;|\n]|:( |$)"
_STRUCTURE_IN_PART = {
    ", ": re.compile(_GROUPS),
    ",": re.compile(_GROUPS),
    ";": re.compile(_GROUPS),
    "\n": re.compile(r"^[ \t#]|^[-*]+(\s|$)|:(\s|$)|[;\\]\s*$"),  # indentation, comments, items, keys, statements
    " ": re.compile(rf"{_GROUPS}|^-"),  # a flag owns the word after it
}
_HOST_NAME = re.compile(r"([\w*-]+\.)+[\w-]+\.?")
_TEXT_FORMS = (("whitespace",), ("case",), ("whitespace", "case"))


def separator_of(before: str, after: str) -> str | None:
    """The separator, if both strings are flat lists of the same parts."""
    if len(before) != len(after) or _NESTING.search(before):
        return None
    for separator, structure in _STRUCTURE_IN_PART.items():
        parts = before.split(separator)
        if Counter(parts) == Counter(after.split(separator)) and not any(map(structure.search, parts)):
            return separator
    return None


def spelling_form(before: Value, after: Value) -> tuple[str, ...] | None:
    """The narrowest forms in which two strings are equal. YAML is not tried."""
    old = text_of(before)
    if old is None or text_of(after) is None:
        return None
    forms = [("json",), ("iam-policy",)] if isinstance(before, Document) else [*_TEXT_FORMS]
    forms += [("dns-name",)] * bool(_HOST_NAME.fullmatch(old))
    return next((form for form in forms if prove(before, after, _place_with(form), Scope()) is not None), None)


@cache
def _place_with(form: tuple[str, ...]) -> Place:
    return Place(LiveRules((Rule(source="", number=0, attribute="text", kind="spelling", form=form),))).field("text")
