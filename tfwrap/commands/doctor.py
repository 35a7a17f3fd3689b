"""`tfwrap doctor`."""

import platform
import tempfile
from collections.abc import Callable

import click

from tfwrap import __version__
from tfwrap.errors import TfwrapError, printable
from tfwrap.render.style import count
from tfwrap.render.table import print_table
from tfwrap.rules.discovery import rule_files
from tfwrap.rules.parse import read_rules
from tfwrap.rules.ruleset import RuleSet
from tfwrap.settings import ReportTargets, mode
from tfwrap.terraform.workdir import Workdir

Row = tuple[str, str]


@click.command(short_help="Show the setup, and what would stop annotation")
@click.pass_obj
def doctor(workdir: Workdir) -> int:
    """Show the version, the binary, the backend and the rule files. Exit with 1 if something stops annotation."""
    checkup = _Checkup(workdir)
    checks: list[Callable[[], None]] = [
        checkup.binary,
        checkup.backend,
        checkup.mode,
        checkup.rules,
        checkup.arguments,
        checkup.temp_folder,
    ]
    for check in checks:
        try:
            check()
        except TfwrapError as error:
            checkup.problems.append(str(error))
    print_table(None, ["", ""], [list(row) for row in checkup.rows])
    for problem in dict.fromkeys(checkup.problems):
        click.echo(f"Problem: {printable(problem)}")
    if not checkup.problems:
        click.echo("Nothing stops annotation here.")
    return int(bool(checkup.problems))


class _Checkup:
    def __init__(self, workdir: Workdir) -> None:
        self.rows: list[Row] = [("tfwrap", f"{__version__} on Python {platform.python_version()}")]
        self.problems: list[str] = []
        self._workdir = workdir

    def binary(self) -> None:
        from tfwrap.terraform.queries import release
        from tfwrap.wrap.binary_access import terraform_in

        with terraform_in(self._workdir) as terraform:
            found = release(terraform)
        self.rows.append(("binary", f"{terraform.binary} ({found.title if found else 'version unknown'})"))
        if not found:
            self.problems.append(f"`{terraform.binary} version` prints no Terraform or OpenTofu version")

    def backend(self) -> None:
        self.rows.append(("backend", f"{self._workdir.backend or 'unknown'}, workspace {self._workdir.workspace}"))
        if obstacle := self._workdir.backend_obstacle:
            self.problems.append(f"plan and apply run as plain Terraform, because {obstacle}")

    def mode(self) -> None:
        self.rows.append(("mode", mode()))
        if mode() == "off":
            self.problems.append("TFWRAP_MODE is off, so every command is plain Terraform")
        targets = ReportTargets()
        self.rows += [("report", str(path)) for path in (targets.file, targets.step_summary) if path]

    def rules(self) -> None:
        paths, files = rule_files(self._workdir.path), []
        for path in paths:
            try:
                file = read_rules(path)
            except TfwrapError as error:
                self.rows.append(("rules", f"{path} (broken)"))
                self.problems.append(str(error))
            else:
                self.rows.append(("rules", f"{path} ({count(len(file.allow) + len(file.ordered), 'rule')})"))
                files.append(file)
        self.rows += [("rules", "no file")] * (not paths) + [("catalog", RuleSet(files).catalog_mode)]

    def arguments(self) -> None:
        from tfwrap.terraform.arguments import NotWrappableError, parse_invocation

        for command in ("plan", "apply"):
            try:
                parse_invocation([command], 0)
            except NotWrappableError as plain:
                reason = plain.reason or "they hold -json, -help or a flag that it rejects"
                self.problems.append(f"TF_CLI_ARGS or TF_CLI_ARGS_{command} make {command} plain Terraform: {reason}")

    def temp_folder(self) -> None:
        from tfwrap.terraform.arguments import NotWrappableError
        from tfwrap.terraform.scratch import Scratch

        try:
            with Scratch() as scratch:
                self.rows.append(("temp folder", tempfile.gettempdir()))
                scratch.require_room()
        except NotWrappableError as plain:
            self.problems.append(str(plain.reason))
