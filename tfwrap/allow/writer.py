"""Editing a rules file, leaving all else that it holds as it is."""

import os
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

import tomli
import tomlkit
from tomlkit.items import Array

from tfwrap.allow.model import Table
from tfwrap.errors import TfwrapError
from tfwrap.files import write_atomically
from tfwrap.rules.parse import parse_rules, read_rules_text

LONGEST_LIST = 70
BOM = "\ufeff"
_HEADER = re.compile(r"(?m)^(?=[ \t]*\[\[)")
_ALLOW_HEADER = re.compile(r"[ \t]*\[\[\s*allow\s*\]\]")

Flags = Mapping[int, list[str]]
"""The keys to set to true, by the number of the `[[allow]]` table."""


def as_toml(tables: list[Table]) -> str:
    lines: dict[tuple[str, str], str] = {}  # Rules for many instances repeat most of their lines.

    def line(key: str, value: object) -> str:
        if (known := (key, repr(value))) not in lines:
            lines[known] = f"{key} = {_item(value, may_wrap=True).as_string()}\n"
        return lines[known]

    return "\n".join("[[allow]]\n" + "".join(line(*entry) for entry in table.items()) for table in tables)


def edit_rules(path: Path, tables: list[Table], flags: Flags) -> None:
    """Append the tables and set the flags. A file that would not load is never written."""
    old = read_rules_text(path) if path.exists() else ""
    text = old.removeprefix(BOM)
    newline = "\r\n" if "\r\n" in old else "\n"
    text = _with_flags(text, flags, newline) if flags else text
    new = BOM * old.startswith(BOM) + (_appended(text, tables, newline) if tables else text)
    parse_rules(new, str(path))
    try:
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(0, "Permission denied")
        write_atomically(path, new)
    except OSError as error:
        raise TfwrapError(f"cannot write {path}: {error.strerror}") from None


def _appended(old: str, tables: list[Table], newline: str) -> str:
    if tomli.loads(old).get("allow") is not None and not any(map(_ALLOW_HEADER.match, _HEADER.split(old))):
        document = tomlkit.parse(old)
        if isinstance(inline_rules := document["allow"], Array):  # `allow = [...]` admits no [[allow]] after it
            inline_rules.extend(_item(table) for table in tables)
            return tomlkit.dumps(document)
    line_ends = old[len(old.rstrip("\r\n")) :].count("\n")
    gap = "\n" * max(0, 2 - line_ends) if old.strip() else ""
    return old + (gap + as_toml(tables)).replace("\n", newline)


def _with_flags(old: str, flags: Flags, newline: str) -> str:
    """New lines go above the comments that lead to the next table, where tomlkit would put them below."""
    wanted = tomli.loads(old)
    for number, keys in flags.items():
        wanted["allow"][number - 1] |= dict.fromkeys(keys, True)
    sections, number = _HEADER.split(old), 0
    for index, section in enumerate(sections):
        number += (is_rule := bool(_ALLOW_HEADER.match(section)))
        if is_rule and number in flags:
            lines = section.split("\n")
            last = max(at for at, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#"))
            body = "\n".join(lines[: last + 1]).removesuffix("\r")
            sections[index] = body + "".join(f"{newline}{key} = true" for key in flags[number]) + section[len(body) :]
    try:
        if tomli.loads(new := "".join(sections)) == wanted:
            return new
    except tomli.TOMLDecodeError:
        pass
    document = tomlkit.parse(old)  # The rules are inline, or one already says `false`.
    for number, keys in flags.items():
        document["allow"][number - 1].update(dict.fromkeys(keys, True))
    return tomlkit.dumps(document)


def _item(value: object, *, may_wrap: bool = False) -> tomlkit.items.Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array.multiline(may_wrap and len(array.as_string()) > LONGEST_LIST)
    return tomlkit.value(str(value)) if isinstance(value, Decimal) else tomlkit.item(value)
