"""Reviewing many plans and stored reports, one at a time. What cannot be read becomes a unit that failed."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tfwrap.errors import TfwrapError, describe, warn
from tfwrap.process.workdir import Workdir
from tfwrap.render.style import Style
from tfwrap.render.unit_report import failed_unit, unit_report
from tfwrap.report.units import Combined, State, UnitReport, stored_unit
from tfwrap.settings import named_files
from tfwrap.units.inputs import open_plan
from tfwrap.units.plan_folders import FileKind, file_kind, files_in, is_named_as_plan, unit_named, unit_of_plan
from tfwrap.units.rule_loading import load_rules
from tfwrap.units.unit import Unit, find_unit, without_workspace

_RUN_FAULTS = {
    "failed": "Terragrunt reports that it failed; read its log",
    "early exit": "Terragrunt did not run it, because a unit that it depends on failed",
}


@dataclass
class ManyPlans:
    """`forms` names the drawings to keep of each plan, and `config` the only rules files to read."""

    workdir: Workdir
    config: Sequence[str]
    refreshed: bool
    forms: Collection[str]
    style: Style
    _runs: list[dict[str, Any]] = field(default_factory=list)
    _units_of_folders: dict[tuple[Path, int], Unit | None] = field(default_factory=dict)
    _strays: list[str] = field(default_factory=list)

    def review(self, names: Sequence[str]) -> Combined:
        """`names` are files and folders, relative to the working directory."""
        self._here = find_unit(self.workdir.path)
        units: list[tuple[UnitReport, str]] = []
        seen: set[str] = set()
        for name in names:
            files = list(self._files(Path(name)))
            if not files:
                units.append((failed_unit(name, "this folder holds no plan and no report of tfwrap's"), name))
            for path, kind, below in files:
                if (real := os.path.realpath(self.workdir.path / path)) not in seen:
                    seen.add(real)
                    units += [(unit, path.name) for unit in self._read(path, kind, below)]
        if self._strays and not (self.config or named_files()):
            more = f" and {len(self._strays) - 1} more" * (len(self._strays) > 1)
            warn(f"found no unit for {self._strays[0]}{more}, so only the rules that reach every unit apply")
        missing = list(self._missing([unit for unit, _ in units]))
        if not units and not missing:
            raise TfwrapError("found no plan and no report of tfwrap's")
        return Combined([*_named_apart(units), *missing])

    def _files(self, name: Path) -> Iterator[tuple[Path, FileKind, Path]]:
        """Each file as the user would name it, its kind, and its folder's path below the one that was given."""
        path = self.workdir.path / name
        if not os.path.isdir(path):
            yield name, file_kind(path), Path()
            return
        for found, kind in files_in(path):
            yield name / found.relative_to(path), kind, found.relative_to(path).parent

    def _read(self, path: Path, kind: FileKind, below: Path) -> list[UnitReport]:
        place = (self.workdir.path / path).parent, len(below.parts)
        if place not in self._units_of_folders:
            self._units_of_folders[place] = unit_of_plan(*place, self._here)
        unit = self._units_of_folders[place]
        # A name such as tfplan.json leaves it to the folder to say whose plan it is.
        named_by = (below if below.parts else path.parent) if is_named_as_plan(path) else Path()
        name = unit.name if unit else str(named_by if named_by.parts else path)
        try:
            if kind not in (FileKind.REPORT, FileKind.RUN):
                return [self._judge(path, name, unit, is_stray=not unit and bool(below.parts or named_by.parts))]
            content = json.loads((self.workdir.path / path).read_bytes())
            if kind is FileKind.RUN:
                self._runs += content
                return []
            return [stored_unit(stored, name) for stored in content.get("units") or [content]]
        except TfwrapError as error:
            return [failed_unit(name, str(error))]
        except Exception as error:  # A bug that one plan brings out must not cost the report of all the others.
            return [failed_unit(name, describe(error))]

    def _judge(self, path: Path, name: str, unit: Unit | None, *, is_stray: bool) -> UnitReport:
        """A plan that lies loose is taken for the working directory's, as a single one is. A stray is some other's."""
        self._strays += [name] * is_stray
        home = Workdir(unit.folder if unit else self._here.folders_up[-1] if is_stray else self.workdir.path)
        rules = load_rules(home, self.config, for_any_unit=is_stray)
        judgement, notices = open_plan(str(path), self.workdir, refreshed=self.refreshed, made_in=home).judged(rules)
        for notice in notices:
            warn(f"{name}: {notice}")
        return unit_report(replace(judgement.report, unit=name), None, self.forms, self.style)

    def _missing(self, units: list[UnitReport]) -> Iterator[UnitReport]:
        """The units of Terragrunt's run that left nothing to read, or failed without a report that says so."""
        endings: dict[str, set[State]] = {}
        named: dict[str, set[State]] = {}
        for unit in units:
            steps = without_workspace(unit.name).split("/")
            named.setdefault("/".join(steps), set()).add(unit.state)
            for start in range(len(steps)):
                endings.setdefault("/".join(steps[start:]), set()).add(unit.state)
        for run in self._runs:
            # Its names lead from where Terragrunt was started. Without the checkout, they only end ours.
            found, result = unit_named(Path(str(run["Name"])), self._here), str(run["Result"])
            name = found.name if found else str(run["Name"])
            states = (named if found else endings).get(name, set())
            if result != "excluded" and State.FAILED not in states and not (result == "succeeded" and states):
                yield failed_unit(
                    name, _RUN_FAULTS.get(result, "Terragrunt ran it, but it left no plan or report here")
                )


def _named_apart(units: list[tuple[UnitReport, str]]) -> Iterator[UnitReport]:
    """Several plans of one unit all count, since nothing shows which is the last. Each is named with its file."""
    uses = Counter(unit.name for unit, _ in units)
    for unit, file in units:
        yield replace(unit, name=f"{unit.name} ({file})") if uses[unit.name] > 1 else unit
