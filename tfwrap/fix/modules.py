"""The modules of a configuration, read from disk as Terraform reads them."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from tfwrap.fix.source import Place, Source, UnfixableError
from tfwrap.fix.syntax import Block, Body, Expression, parse_body
from tfwrap.terraform.workdir import Workdir


@dataclass
class Module:
    """`key` is the names of the calls that lead to it, joined by dots."""

    key: str
    folder: Path
    blocks: dict[tuple[str, ...], Block] = field(default_factory=dict)  # by type and labels
    locals: dict[str, Expression] = field(default_factory=dict)

    def block(self, *header: str) -> Block:
        if header not in self.blocks:
            raise UnfixableError(f"no .tf file that tfwrap can parse declares {' '.join(header)}")
        return self.blocks[header]


class Files:
    """Reads each file once, so that a literal is the same by whichever way it is reached."""

    def __init__(self, workdir: Workdir, *, is_tofu: bool) -> None:
        self.workdir = workdir
        self._is_tofu = is_tofu
        self._sources: dict[Path, Source] = {}
        self._bodies: dict[Source, Body] = {}
        self._modules: dict[str, Module] = {}

    def source(self, path: Path) -> Source:
        real = path.resolve()
        if real not in self._sources:
            try:
                self._sources[real] = Source(os.path.relpath(real), real, real.read_bytes())
            except OSError as error:
                raise UnfixableError(f"{os.path.relpath(path)} cannot be read: {error.strerror}") from None
        return self._sources[real]

    def whole(self, path: Path) -> Place:
        source = self.source(path)
        return Place(source, 0, len(source.data))

    def body(self, path: Path) -> Body:
        source = self.source(path)
        if source not in self._bodies:
            self._bodies[source] = parse_body(source)
        return self._bodies[source]

    def module(self, key: str) -> Module:
        if key not in self._modules:
            folder = self.workdir.installed_modules.get(key) if key else self.workdir.path
            if folder is None:
                raise UnfixableError(f"the module {key} is not installed")
            self._modules[key] = self._read_module(key, folder)
        return self._modules[key]

    def _read_module(self, key: str, folder: Path) -> Module:
        paths = {path.stem: path for path in folder.glob("*.tf")}
        paths |= {path.stem: path for path in folder.glob("*.tofu")} if self._is_tofu else {}
        module = Module(key, folder)
        for stem in sorted(paths, key=lambda stem: (f"_{stem}".endswith("_override"), stem)):
            if stem.startswith(".") or not paths[stem].is_file():
                continue
            for block in self.body(paths[stem]).blocks:
                header = (block.type, *block.labels)
                if block.type == "locals":
                    module.locals |= block.body.attributes
                else:
                    module.blocks[header] = _overridden(module.blocks.get(header), block)
        return module


def _overridden(base: Block | None, override: Block) -> Block:
    """An override file replaces single arguments, and all nested blocks of a type at once."""
    if base is None:
        return override
    replaced = {block.sets for block in override.body.blocks}
    blocks = [block for block in base.body.blocks if block.sets not in replaced] + override.body.blocks
    return replace(base, body=Body(base.body.attributes | override.body.attributes, blocks))
