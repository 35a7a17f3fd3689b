"""Finding plans and reports in folders, and the unit that each belongs to."""

import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from tfwrap.errors import PlanError
from tfwrap.plan.json_text import check_size
from tfwrap.units.rule_files import PROJECT_FILE
from tfwrap.units.terragrunt import NEVER_UNITS, cache_around
from tfwrap.units.unit import Unit, find_unit

_PLAN_NAME = re.compile(r"(.*\.)?(tf)?plan(\.(json|out|bin))?")
_UNIT_FILES = (".tf", ".tofu", ".tf.json", ".tofu.json", "terragrunt.hcl", PROJECT_FILE)
# The JSON of a plan, a plan that OpenTofu has encrypted, and a saved cloud plan
_PLAN_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(format_version"|meta":\{"key_provider|remote_plan_format")')
_HEAD_BYTES = 64


class FileKind(Enum):
    PLAN = auto()  # or what should have been one
    REPORT = auto()  # tfwrap's own JSON
    RUN = auto()  # the JSON of Terragrunt's --report-file
    OTHER = auto()


def file_kind(path: Path) -> FileKind:
    """A file that may be a broken plan counts as a plan, so that it is reported and not passed over."""
    named_as_plan = FileKind.PLAN if is_named_as_plan(path) else FileKind.OTHER
    try:
        if path.exists() and not path.is_file():  # A pipe can be read only once.
            return named_as_plan
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                return FileKind.PLAN if "tfplan" in archive.namelist() else named_as_plan
        if _PLAN_START.match(head):
            return FileKind.PLAN
        if path.suffix.lower() != ".json":
            return named_as_plan
        check_size(path.stat().st_size)
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError, PlanError, zipfile.BadZipFile):
        return FileKind.PLAN if path.suffix.lower() == ".json" or _starts_as_saved_plan(path) else named_as_plan
    if isinstance(content, list):
        is_run = content and all(isinstance(run, dict) and {"Name", "Result"} <= run.keys() for run in content)
        return FileKind.RUN if is_run else named_as_plan
    keys = content.keys() if isinstance(content, dict) else ()
    if "version" in keys and ("changes_pending" in keys or "error" in keys):
        return FileKind.REPORT
    return (
        FileKind.PLAN
        if any(key in keys for key in ("format_version", "encrypted_data", "remote_plan_format"))
        else named_as_plan
    )


def is_named_as_plan(path: Path) -> bool:
    return _PLAN_NAME.fullmatch(path.name) is not None


def _starts_as_saved_plan(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(36)[30:] == b"tfplan"  # the name of the archive's first member
    return False


def files_in(folder: Path) -> Iterator[tuple[Path, FileKind]]:
    """All that a review reads under a folder. A folder that cannot be listed comes as a plan, to fail as one."""
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append):
        folders[:] = sorted(set(folders) - set(NEVER_UNITS))
        kinds = {path: file_kind(path) for name in sorted(names) if not _is_output(path := Path(parent, name))}
        for path, kind in kinds.items():
            if kind is not FileKind.OTHER and not _has_twin_in_json(path, kinds):
                yield path, kind
    yield from ((Path(error.filename), FileKind.PLAN) for error in unlisted)


def _is_output(path: Path) -> bool:
    """As in `tfwrap review plans/ >plans/all.json`."""
    try:
        return os.path.samestat(path.stat(), os.fstat(1))
    except OSError:
        return False


def _has_twin_in_json(path: Path, kinds: dict[Path, FileKind]) -> bool:
    twins = {path.with_suffix(".json"), path.with_name(f"{path.name}.json")} - {path}
    with suppress(OSError):
        return any(kinds.get(twin) is FileKind.PLAN and twin.stat().st_mtime >= path.stat().st_mtime for twin in twins)
    return False


def unit_of_plan(holder: Path, depth: int, here: Unit) -> Unit | None:
    """The folder that holds a plan if that is a unit, or else the unit that the end of its path mirrors.

    The mirror must match at least `depth` names. Terragrunt's --json-out-dir and --out-dir are such mirrors.
    """
    folder = Path(os.path.realpath(holder))
    if cache_around(folder) or _is_unit(folder):
        return find_unit(folder)
    names = folder.parts[1:]
    mirrored = (unit_named(Path(*names[start:]), here) for start in range(len(names) - max(depth, 1) + 1))
    return next(filter(None, mirrored), None)


def unit_named(name: Path, here: Unit) -> Unit | None:
    """The unit at this path from the working directory, or from the nearest folder above it in the repository."""
    return next((find_unit(base / name) for base in here.folders_up if _is_unit(base / name)), None)


def _is_unit(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return any(entry.name.endswith(_UNIT_FILES) for entry in entries)
    except OSError:
        return False
