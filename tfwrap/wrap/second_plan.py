"""The second plan: what Terraform would plan if the API had answered as the configuration is written."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tfwrap.errors import PlanError, TfwrapError
from tfwrap.judge.judgement import Judgement
from tfwrap.plan.model import Change, Plan
from tfwrap.terraform import plan_archive
from tfwrap.terraform.apply_steps import without_read_once_files
from tfwrap.terraform.arguments import VARIABLES, Invocation
from tfwrap.terraform.process import Terraform
from tfwrap.terraform.scratch import Scratch
from tfwrap.terraform.spinner import Spinner
from tfwrap.terraform.state_copy import StateCopy
from tfwrap.terraform.state_edits import Edit
from tfwrap.terraform.variables import read_root_module
from tfwrap.terraform.workdir import Workdir
from tfwrap.wrap import undo
from tfwrap.wrap.guard import describe
from tfwrap.wrap.saved_plan import read_saved_plan
from tfwrap.wrap.variable_file import write_variable_file

_NOT_MADE = "knock-ons stay in view, because {}"


def hide_knock_ons_in_review(
    judgement: Judgement, saved_plan: bytes | None, workdir: Workdir
) -> tuple[Judgement, str | None]:
    """As `hide_knock_ons`, for tfwrap's own commands. `saved_plan` is the file's content; None if it was JSON."""
    if saved_plan is None:
        return judgement, _NOT_MADE.format("a second plan needs the saved plan, not its JSON")
    from tfwrap.wrap.binary_access import terraform_in

    try:
        with terraform_in(workdir) as terraform, Scratch() as scratch:
            (scratch.path / "plan").write_bytes(saved_plan)
            return hide_knock_ons(judgement, terraform, str(scratch.path / "plan"), Invocation(None, "show"))
    except (TfwrapError, OSError) as error:
        return judgement, _NOT_MADE.format(describe(error))


def hide_knock_ons(
    judgement: Judgement, terraform: Terraform, plan_file: str | None, invocation: Invocation
) -> tuple[Judgement, str | None]:
    """The judgement with its knock-ons hidden; or, whatever goes wrong, the same one and a line that says why.

    `plan_file` is relative to the working directory, and None for a remote run. `invocation` made it, or was given it.
    """
    is_fresh = invocation.command != "show" and not invocation.positionals
    try:
        if plan_file is None:
            raise PlanError("no second plan can be made of a remote run")
        edits = {change.address: undo.edits_to_undo(change, excuses) for change, excuses in judgement.to_undo.items()}
        with Scratch() as scratch:
            planner = _Planner(judgement.plan, terraform, plan_file, invocation, scratch.path)
            if not is_fresh:
                planner.require_same_files()
            settled = judgement.with_second_plan(planner.plan("second", edits))
            # A template or a data source may have changed since, which would make a real change vanish too.
            if settled.knock_ons and not is_fresh and not _reproduces(planner.plan("unedited", {}), judgement.plan):
                raise PlanError("this folder no longer gives the saved plan")
            return settled, None
    except Exception as error:
        return judgement, _NOT_MADE.format(describe(error))


class _Planner:
    """Makes a saved plan again from copies of its state, in the private `folder`."""

    def __init__(self, plan: Plan, terraform: Terraform, plan_file: str, invocation: Invocation, folder: Path) -> None:
        self._plan, self._terraform, self._folder = plan, terraform, folder
        self._workdir = Workdir(Path(terraform.chdir or "."))
        self._file = self._workdir.path / plan_file
        self._invocation = without_read_once_files(invocation, self._workdir)

    def require_same_files(self) -> None:
        """Keeps Terraform from running in a folder that has nothing to do with the plan."""
        for name, planned in plan_archive.configuration(self._file).items():
            path = self._workdir.path / name
            if not path.is_file() or path.read_bytes() != planned:
                raise PlanError("the configuration in this folder is not the one that the plan was made from")

    def plan(self, name: str, edits: Mapping[str, Sequence[Edit]]) -> Plan:
        saved = plan_archive.saved_arguments(self._file)
        copy = StateCopy(self._terraform, self._file, saved.workspace, edits, self._folder / name)
        variables = self._variables()
        # A replacement is always shown and applied, so what waits on it must not pass for a knock-on.
        replaced = [f"-replace={change.address}" for change in self._plan.changes if change.action == "replace"]
        flags = [*saved.flags, *replaced, *self._invocation.words({"parallelism"}), *variables]
        with Spinner("tfwrap is planning again without the noise") as spinner:
            plan_file = copy.plan(flags, spinner.tick)
        return read_saved_plan(copy.terraform, plan_file, variables, refreshed=False, lazily=True)

    def _variables(self) -> list[str]:
        """The plan's own values, which include answers to prompts. Only the user's flags hold the ephemeral ones."""
        unsaved = read_root_module(self._workdir.path, self._invocation).unsaved
        values = {name: value for name, value in self._plan.read_variables().items() if name not in unsaved}
        return [*self._invocation.words(VARIABLES), *write_variable_file(values, self._folder)]


def _reproduces(again: Plan, saved: Plan) -> bool:
    """Whether `again` holds every change of `saved`. The copy of the state has already taken in moves and imports."""

    def effect(change: Change | None) -> object:
        return change and (change.steps, change.values)

    found = {change.key: change for change in (*again.changes, *again.outputs)}
    wanted = (change for change in (*saved.changes, *saved.outputs) if change.action != "no-op")
    return all(effect(found.get(change.key)) == effect(change) for change in wanted)
