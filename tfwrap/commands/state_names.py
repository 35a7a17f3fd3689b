"""The names in a local state file. No value leaves this module."""

import json
from pathlib import Path
from typing import NamedTuple

from tfwrap.address import write_address, write_key
from tfwrap.process.workdir import Workdir


class StateInstance(NamedTuple):
    module: str  # such as module.a["x"].module.b; empty in the root module
    resource: str  # TYPE.NAME or data.TYPE.NAME
    key: str  # with its brackets; empty without count and for_each


class StateNames(NamedTuple):
    instances: list[StateInstance]
    outputs: list[str]


def read_state_names(workdir: Workdir, state_flag: str | None = None) -> StateNames:
    """Those of the current workspace, or of the file that -state names. Empty if remote, encrypted or broken."""
    try:
        if workdir.backend != "local":
            return StateNames([], [])
        state = json.loads((workdir.path / (state_flag or _state_file(workdir))).read_bytes())
        instances = [
            StateInstance(
                str(resource.get("module", "")),
                write_address("", resource["mode"], resource["type"], resource["name"]),
                write_key(instance.get("index_key")),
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
