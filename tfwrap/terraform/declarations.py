"""The resources, outputs and module calls that a configuration declares. What cannot be read is left out."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfwrap.terraform import hcl
from tfwrap.terraform.workdir import Workdir

_FILES = ("*.tf", "*.tofu", "*.tf.json", "*.tofu.json")
_LABEL_COUNTS = {"resource": 2, "data": 2, "module": 1, "output": 1}
_NAME = re.compile(r"[\w-]+")
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, RecursionError)

Block = tuple[list[str], dict[str, Any]]
"""The type and labels, and the arguments."""


@dataclass
class Module:
    resources: list[str] = field(default_factory=list)  # TYPE.NAME or data.TYPE.NAME
    outputs: list[str] = field(default_factory=list)
    calls: dict[str, "Module"] = field(default_factory=dict)
    repeated: bool = False  # called with count or for_each


def read_declarations(workdir: Workdir) -> Module:
    """The root module, with the local modules that it calls and those that `init` has installed."""
    installed = workdir.installed_modules
    blocks: dict[Path, list[Block]] = {}

    def read(folder: Path, names: list[str], callers: list[Path]) -> Module:
        if folder not in blocks:
            blocks[folder] = [block for block in _blocks_in(folder) if all(map(_NAME.fullmatch, block[0]))]
        module, calls = Module(), dict[str, dict[str, Any]]()
        for (kind, *labels), arguments in blocks[folder]:
            if kind == "module":
                calls.setdefault(labels[0], {}).update(arguments)
            elif kind == "output":
                module.outputs += labels
            else:
                module.resources.append(".".join(labels if kind == "resource" else [kind, *labels]))
        for name, arguments in calls.items():
            source = str(arguments.get("source")).strip('"')
            is_local = source.startswith(("./", "../")) and "${" not in source
            inner = _resolved(folder / source if is_local else installed.get(".".join([*names, name])))
            chain = [*callers, folder]
            module.calls[name] = read(inner, [*names, name], chain) if inner and inner not in chain else Module()
            module.calls[name].repeated = "count" in arguments or "for_each" in arguments
        return module

    return read(workdir.path.resolve(), [], [])


def _resolved(folder: Path | None) -> Path | None:
    try:
        return folder.resolve(strict=True) if folder else None
    except (OSError, ValueError, RuntimeError):
        return None


def _blocks_in(folder: Path) -> Iterator[Block]:
    """Those of override files come last."""
    files = [path for pattern in _FILES for path in folder.glob(pattern) if not path.name.startswith(".")]
    for path in sorted(files, key=lambda path: f"_{path.name.partition('.')[0]}".endswith("_override")):
        with suppress(*_UNREADABLE):
            yield from _blocks(path) if path.is_file() else ()


def _blocks(path: Path) -> Iterator[Block]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if path.suffix == ".json":
        for kind, node in _members(json.loads(text)):
            if kind in _LABEL_COUNTS:
                yield from _json_blocks([kind], node)
    else:
        for header, body in hcl.parse(text).blocks:
            if header and _LABEL_COUNTS.get(header[0]) == len(header) - 1:
                yield header, body.attributes


def _json_blocks(header: list[str], node: Any) -> Iterator[Block]:
    if len(header) - 1 == _LABEL_COUNTS[header[0]]:
        yield header, dict(_members(node))
    else:
        for label, inner in _members(node):
            yield from _json_blocks([*header, label], inner)


def _members(node: Any) -> Iterator[tuple[str, Any]]:
    """In Terraform's JSON syntax, an array of objects may stand for one object."""
    for members in node if isinstance(node, list) else [node]:
        if isinstance(members, dict):
            yield from members.items()
