"""The names in a local state file. No value leaves this module."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from tfwrap.terraform.workdir import Workdir

_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}


class Instance(NamedTuple):
    module: str  # such as module.a["x"].module.b; empty in the root module
    resource: str  # TYPE.NAME or data.TYPE.NAME
    key: str  # with its brackets; empty without count and for_each


class StateNames(NamedTuple):
    instances: list[Instance]
    outputs: list[str]


def read_state_names(workdir: Workdir, state_flag: str | None = None) -> StateNames:
    """Those of the current workspace, or of the file that -state names. Empty if remote, encrypted or broken."""
    try:
        if workdir.backend != "local":
            return StateNames([], [])
        state = json.loads((workdir.path / (state_flag or _state_file(workdir))).read_bytes())
        instances = [
            Instance(
                str(resource.get("module", "")),
                f"{'data.' if resource['mode'] == 'data' else ''}{resource['type']}.{resource['name']}",
                _key(instance.get("index_key")),
            )
            for resource in state["resources"]
            for instance in resource["instances"]
        ]
        return StateNames(instances, list(state.get("outputs", {}).keys()))
    except (OSError, ValueError, AttributeError, KeyError, TypeError, RecursionError):
        return StateNames([], [])


def _state_file(workdir: Workdir) -> Path:
    record = workdir.data_dir / "terraform.tfstate"
    backend = json.loads(record.read_bytes()).get("backend") if record.exists() else None
    settings = backend["config"] if backend else {}
    if workdir.workspace == "default":
        return Path(settings.get("path") or "terraform.tfstate")
    return Path(settings.get("workspace_dir") or "terraform.tfstate.d", workdir.workspace, "terraform.tfstate")


def _key(key: int | str | None) -> str:
    """As Terraform writes it in an address: a string is an HCL literal."""
    if not isinstance(key, str):
        return "" if key is None else f"[{key:d}]"
    return '["' + re.sub(r"([$%])\{", r"\1\1{", "".join(map(_escaped, key))) + '"]'


def _escaped(char: str) -> str:
    if char in _ESCAPES or char.isprintable():
        return _ESCAPES.get(char, char)
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"
