"""Plans that an own command makes for its own use. None is shown, and none can be applied."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from tfwrap.errors import PlanError, TfwrapError
from tfwrap.plan.json_reader import load_plan
from tfwrap.plan.model import Plan
from tfwrap.terraform.arguments import KNOWN_FLAGS, PLAN_COMMAND_ONLY, VARIABLES, Invocation
from tfwrap.terraform.cloud_mode import plans_locally
from tfwrap.terraform.cloud_run import linked_run, run_json
from tfwrap.terraform.process import Captured, Terraform
from tfwrap.terraform.queries import failure_cause
from tfwrap.terraform.scratch import Scratch
from tfwrap.terraform.spinner import Spinner
from tfwrap.terraform.workdir import Workdir
from tfwrap.wrap.saved_plan import read_saved_plan


class PlanningError(PlanError):
    """The message holds only the title of Terraform's error; `printed` is all of it."""

    def __init__(self, failed: Captured) -> None:
        super().__init__(f"planning failed: {failure_cause(failed)}")
        self.printed = failed.stderr or failed.stdout  # A remote run's errors are part of its log.


def quiet_plan(terraform: Terraform, workdir: Workdir, invocation: Invocation, doing: str) -> tuple[Plan, str]:
    """The plan and its text. `doing` is for the spinner. Raises PlanError, and click.Abort once a signal has come."""
    if obstacle := workdir.backend_obstacle:
        raise TfwrapError(obstacle)
    variables, refreshed = invocation.words(VARIABLES), invocation.is_on("refresh", default=True)

    def plan(*out: str) -> str:
        flags = invocation.words(KNOWN_FLAGS["plan"] - PLAN_COMMAND_ONLY)
        with _unless_interrupted(terraform), Spinner(doing) as spinner:
            planned = terraform.capture(["plan", "-no-color", *out, *flags, "-input=false"], meanwhile=spinner.tick)
        if planned.status:
            raise PlanningError(planned)
        return planned.stdout.decode(errors="replace")

    with _unless_interrupted(terraform):
        if not workdir.uses_server or plans_locally(terraform, variables):
            with Scratch() as scratch:
                file = str(scratch.path / "plan")
                text = plan(f"-out={file}")
                return read_saved_plan(terraform, file, variables, refreshed=refreshed), text
        # With -out, a server would make a run that can be applied. Without, the run is speculative.
        text = plan()
        run = next(filter(None, map(linked_run, text.splitlines())), None)
        if run is None:
            raise PlanError("Terraform printed no link to the remote run")
        data = run_json(terraform, run, variables, has_cloud_block=workdir.backend == "cloud")
        return load_plan(data, refreshed=refreshed), text


@contextmanager
def _unless_interrupted(terraform: Terraform) -> Iterator[None]:
    """After a signal nothing more starts, and a failure is not the plan's fault."""
    try:
        if terraform.signals.received:
            raise click.Abort
        yield
    finally:
        if terraform.signals.received:
            raise click.Abort
