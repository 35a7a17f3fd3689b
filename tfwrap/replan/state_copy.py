"""Planning from a private copy of a state, out of the real backend's sight."""

import json
import uuid
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from tfwrap.errors import PlanError
from tfwrap.plan.values import Value, to_json
from tfwrap.planfile import archive
from tfwrap.process.terraform import Terraform
from tfwrap.process.workdir import Workdir
from tfwrap.replan.side_plan import side_plan
from tfwrap.replan.state_edits import StateEdit, edit_state

_RECORD = "terraform.tfstate"


class StateCopy:
    """The state inside a saved plan, with `edits`, behind a data folder of its own.

    Everything is written to `folder`, which must be new and private, and which the caller removes. `terraform` runs
    in the user's working directory but sees only the copy. Raises PlanError.
    """

    def __init__(
        self, real: Terraform, plan_file: Path, workspace: str, edits: Mapping[str, Sequence[StateEdit]], folder: Path
    ) -> None:
        self._original, self._folder, self._lineage = plan_file, folder, str(uuid.uuid4())
        stored, refreshed = archive.states(plan_file)
        # With the planned outputs in the copy, a real change to one would vanish.
        state = refreshed | {"outputs": stored.get("outputs") or {}, "lineage": self._lineage}
        edit_state(state, edits)
        if "/" in workspace:
            raise PlanError("the workspace's name is no name for a folder")
        state_file = folder / "workspaces" / workspace / "terraform.tfstate"
        try:
            state_file.parent.mkdir(parents=True)
            state_file.write_text(exact_json(state), encoding="ascii")
            has_backend = _mirror_data_dir(Workdir(Path(real.chdir or ".")).data_dir, folder / "data", state_file)
        except OSError as error:
            raise PlanError(f"the state cannot be copied: {error.strerror}") from None
        self._state_flags = [] if has_backend else [f"-state={state_file}"]
        env = {"TF_DATA_DIR": str(folder / "data"), "TF_WORKSPACE": workspace}
        self.terraform = Terraform(real.binary, real.chdir, real.signals, env)

    def plan(self, flags: Sequence[str]) -> str:
        """Plan without a refresh, a lock or a prompt, and return the plan file.

        It is returned only if it was made from the copy, and from the same configuration as the saved plan.
        """
        plan_file = self._folder / "plan"
        flags = [*flags, *self._state_flags, "-refresh=false", "-lock=false"]
        side_plan(self.terraform, flags, plan_file, "tfwrap is planning again without the noise", "the second plan")
        if archive.lineage(plan_file) != self._lineage:
            raise PlanError("the second plan was not made from the copy of the state")
        if archive.configuration(plan_file) != archive.configuration(self._original):
            raise PlanError("the configuration has changed since the plan was made")
        return str(plan_file)


def exact_json(value: Any) -> str:
    """JSON in which each Decimal keeps all its digits."""
    fence = uuid.uuid4().hex

    def fenced(number: Decimal) -> str:
        return f"{fence}{number:f}{fence}"

    return json.dumps(value, default=fenced).replace(f'"{fence}', "").replace(f'{fence}"', "")


def _mirror_data_dir(real: Path, private: Path, state_file: Path) -> bool:
    """Link to the real folder's providers and modules, and point the backend at the copy. Returns whether there is one.

    Terraform uses a recorded backend, whatever its type, as long as the record's hash is that of the configuration.
    """
    private.mkdir()
    for entry in real.absolute().iterdir() if real.is_dir() else ():
        if _RECORD not in entry.name:  # nor its backup or its lock
            (private / entry.name).symlink_to(entry)
    try:
        record = json.loads((real / _RECORD).read_bytes())
    except FileNotFoundError:
        return False
    if record.get("state_store"):
        raise PlanError("the state is kept by a provider")
    if not record.get("backend"):
        return False
    config = {"path": str(state_file), "workspace_dir": str(state_file.parent.parent)}
    record["backend"] = {"type": "local", "config": config, "hash": record["backend"].get("hash")}
    (private / _RECORD).write_text(json.dumps(record), encoding="ascii")
    return True


def write_variable_file(values: Mapping[str, Value], folder: Path) -> list[str]:
    """Write the values into the private `folder`, and return the flags that give them to Terraform."""
    if not values:
        return []
    path = folder / "variables.tfvars.json"
    path.write_text(exact_json({name: to_json(value) for name, value in values.items()}), encoding="ascii")
    return [f"-var-file={path}"]
