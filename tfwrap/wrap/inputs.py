"""The plan files and text that users hand to tfwrap's own commands."""

import sys
from pathlib import Path

from tfwrap.errors import PlanError, TfwrapError
from tfwrap.plan.json_reader import load_plan
from tfwrap.plan.json_text import EncryptedPlanError, check_size
from tfwrap.plan.model import Plan
from tfwrap.terraform.workdir import Workdir

ZIP_MAGIC = b"PK\x03\x04"


def read_plan_input(name: str, workdir: Workdir, *, refreshed: bool = True) -> Plan:
    """A saved plan, its JSON, or `-`. Only a saved plan needs Terraform."""
    data = _read(name, workdir)
    try:
        if data.startswith(ZIP_MAGIC):
            return load_plan(_shown(data, workdir), refreshed=refreshed)
        try:
            return load_plan(data, refreshed=refreshed)
        except EncryptedPlanError as encrypted:
            try:
                return load_plan(_shown(data, workdir), refreshed=refreshed)
            except TfwrapError:
                raise encrypted from None
    except PlanError as error:
        raise PlanError(f"{_title(name)}: {error}") from None


def read_text_input(name: str, workdir: Workdir) -> str:
    text = _read(name, workdir).decode("utf-8-sig", "surrogateescape")
    if "\0" in text[:200]:
        raise PlanError(f"{_title(name)}: the plan's text is not UTF-8; save it in that encoding")
    # In a file with mixed line ends, each CRLF is part of a value.
    return text.replace("\r\n", "\n") if text.count("\r\n") == text.count("\n") else text


def _title(name: str) -> str:
    return "standard input" if name == "-" else name


def _read(name: str, workdir: Workdir) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read()
    path: Path = workdir.path / name
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise TfwrapError(f"cannot read {name}: {error.strerror}") from None


def _shown(saved_plan: bytes, workdir: Workdir) -> bytes:
    """Through a private copy, since the plan may have come down a pipe."""
    from tfwrap.terraform.queries import show_json
    from tfwrap.terraform.scratch import Scratch
    from tfwrap.wrap.binary_access import terraform_in

    with terraform_in(workdir) as terraform, Scratch() as scratch:
        try:
            (scratch.path / "plan").write_bytes(saved_plan)
        except OSError as error:
            raise TfwrapError(f"cannot copy the plan to the temp folder: {error.strerror}") from None
        return show_json(terraform, str(scratch.path / "plan"), [])
