"""The parts of a resource instance's address, and the order in which Terraform lists addresses."""

import re
from typing import Any, NamedTuple

INSTANCE_KEY = r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]'
KEY_OR_STAR = rf"(?:{INSTANCE_KEY}|\[\*\])"  # as a user may write one
_NAME = r"[\w-]+"
_KEY = r'(?:\[(\d{1,18}|"(?:[^"\\]|\\[nrt"\\]|\\u[\da-f]{4}|\\U00(?:0[\da-f]|10)[\da-f]{4})*")\])?'
_MODULE = re.compile(rf"module\.({_NAME}){_KEY}\.")
_RESOURCE = re.compile(rf"(?:(data|ephemeral)\.)?({_NAME})\.({_NAME}){_KEY}")
_ESCAPE = re.compile(r"\\(u.{4}|U.{8}|.)|([$%])\2(?=\{)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}

Key = str | int | None


class Address(NamedTuple):
    module: str
    mode: str
    type: str
    name: str
    key: Key
    order: tuple[Any, ...]


def parse_address(text: str) -> Address | None:
    """None unless it is written as Terraform writes it."""
    modules, start = [], 0
    while call := _MODULE.match(text, start):
        modules.append((call[1], _order(_key(call[2]))))
        start = call.end()
    found = _RESOURCE.fullmatch(text, start)
    if not found:
        return None
    mode, key = found[1] or "managed", _key(found[4])
    order = len(modules), modules, mode, found[2], found[3], _order(key)
    return Address(text[:start].removesuffix("."), mode, found[2], found[3], key, order)


def write_key(key: Key) -> str:
    """As Terraform writes it in an address, with its brackets: a string is an HCL literal."""
    if not isinstance(key, str):
        return "" if key is None else f"[{key:d}]"
    return '["' + "".join(map(_escaped, key)).replace("${", "$${").replace("%{", "%%{") + '"]'


def _escaped(char: str) -> str:
    if char in _ESCAPES or char.isprintable():
        return _ESCAPES.get(char, char)
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def _key(written: str | None) -> Key:
    if written is None:
        return None
    return _ESCAPE.sub(_unescaped, written[1:-1]) if written.startswith('"') else int(written)


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)


def _order(key: Key) -> tuple[Any, ...]:
    return () if key is None else (isinstance(key, str), key)
