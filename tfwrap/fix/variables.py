"""Where a root variable's value is written, by Terraform's precedence."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfwrap.fix.modules import Files
from tfwrap.fix.source import Place, Source, UnfixableError
from tfwrap.fix.syntax import Block, Expression, Kind, parse_expression, parse_json
from tfwrap.terraform.arguments import Flag

_PLAIN_TYPES = ("string", "number", "bool")


class RootVariables:
    def __init__(self, files: Files, flags: Sequence[Flag]) -> None:
        self._files = files
        self._flags = flags

    def given(self, variable: Block) -> Expression | None:
        """The value that wins; None if the default does."""
        name = variable.labels[0]
        for origin in self._strongest_first():
            if isinstance(origin, Path):
                if value := self._assignments(origin).get(name):
                    return value
            elif origin.partition("=")[0] == name:
                return _from_text(f"-var {name}", origin.partition("=")[2], variable)
        text = os.environ.get(f"TF_VAR_{name}")
        return None if text is None else _from_text(f"TF_VAR_{name}", text, variable)

    def _strongest_first(self) -> Iterator[Path | str]:
        """Files of values, and the NAME=VALUE of each -var."""
        folder = self._files.workdir.path
        for flag in reversed(self._flags):
            if flag.name in ("var", "var-file"):
                yield flag.value if flag.name == "var" else folder / flag.value
        yield from sorted([*folder.glob("*.auto.tfvars"), *folder.glob("*.auto.tfvars.json")], reverse=True)
        yield from filter(Path.exists, [folder / "terraform.tfvars.json", folder / "terraform.tfvars"])

    def _assignments(self, path: Path) -> dict[str, Expression]:
        if path.suffix == ".json":
            parts = parse_json(self._files.whole(path), template=False).parts
            keys = ["".join(part.name for part in key.parts) for key in parts[::2]]
            return dict(zip(keys, parts[1::2], strict=False))
        body = self._files.body(path)
        if not body.complete:
            raise UnfixableError("tfwrap cannot parse a file that may set it", self._files.whole(path))
        return body.attributes


def _from_text(origin: str, text: str, variable: Block) -> Expression:
    """Terraform parses such a value only if the variable has a type, and not a plain one."""
    data = os.fsencode(text)
    place = Place(Source(origin, None, data), 0, len(data))
    declared = variable.body.attributes.get("type")
    if declared and declared.name not in _PLAIN_TYPES:
        return parse_expression(place)
    return Expression(Kind.STRING, place, parts=(Expression(Kind.TEXT, place, text),))
