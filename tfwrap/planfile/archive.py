"""What a saved plan holds besides its changes: two states, the configuration, and some of its arguments.

The format is Terraform's own and undocumented. Whatever does not look as expected raises PlanError.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from tfwrap.errors import PlanError
from tfwrap.planfile.message import UnreadableError, read_message

_CONFIGURATION = "tfconfig/"


class SavedArguments(NamedTuple):
    flags: list[str]  # -target and -exclude; a plan does not record -replace
    workspace: str


class States(NamedTuple):
    """Version 4 states, in which fractions are Decimals."""

    stored: dict[str, Any]  # as the last apply left it
    refreshed: dict[str, Any]  # what the plan starts from, but with the planned outputs


def states(plan_file: Path) -> States:
    with _opened(plan_file) as archive:
        both = States(*(json.loads(archive.read(name), parse_float=Decimal) for name in ("tfstate-prev", "tfstate")))
        if {state["version"] for state in both} != {4}:
            raise ValueError
        return both


def lineage(plan_file: Path) -> str:
    """The lineage of the state from which the plan was made."""
    with _opened(plan_file) as archive:
        return str(json.loads(archive.read("tfstate"))["lineage"])


def configuration(plan_file: Path) -> dict[Path, bytes]:
    """The configuration files of all modules as they were planned, by their paths from the working directory."""
    with _opened(plan_file) as archive:
        modules = json.loads(archive.read(_CONFIGURATION + "modules.json"))
        folders = {f"{_CONFIGURATION}m-{module['Key']}": Path(module["Dir"]) for module in modules}
        members = (name.rpartition("/") for name in archive.namelist() if name.startswith(_CONFIGURATION + "m-"))
        return {folders[module] / file: archive.read(f"{module}/{file}") for module, _, file in members}


def saved_arguments(plan_file: Path) -> SavedArguments:
    with _opened(plan_file):
        plan = read_message(plan_file)
        flags = [*(f"-target={target}" for target in plan.targets), *(f"-exclude={other}" for other in plan.excludes)]
        return SavedArguments(flags, plan.backend.workspace)


@contextmanager
def _opened(plan_file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(plan_file) as archive:
            yield archive
    except OSError as error:
        raise PlanError(f"the plan file cannot be read: {error.strerror}") from None
    except zipfile.BadZipFile:
        raise PlanError("the plan file is encrypted, or is not a local plan") from None
    except (KeyError, ValueError, TypeError, AttributeError, UnreadableError, zlib.error):
        raise PlanError("the plan file is not laid out as tfwrap expects") from None
