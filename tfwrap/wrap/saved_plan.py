"""From a saved plan to a Plan."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.errors import PlanError
from tfwrap.terraform.arguments import VARIABLES
from tfwrap.terraform.process import Terraform
from tfwrap.wrap.session import Session

if TYPE_CHECKING:
    from tfwrap.plan.model import Plan


class PlanSource(NamedTuple):
    """Where the values behind a plan's text come from."""

    read: Callable[[], Plan]  # called at most once, and only if the text needs it; raises PlanError
    file: str | None = None  # the saved plan, relative to the working directory; None for a remote run


def saved_plan(session: Session, plan_file: str) -> PlanSource:
    """A plan that was saved with the arguments of this call, or that `show` or `apply` was given."""

    def read() -> Plan:
        from tfwrap.terraform.apply_steps import read_once_file

        invocation = session.invocation
        variables = [] if read_once_file(invocation, session.workdir) else invocation.words(VARIABLES)
        refreshed = invocation.is_on("refresh", default=True)
        return read_saved_plan(session.terraform, plan_file, variables, refreshed=refreshed)

    return PlanSource(read, plan_file)


def read_saved_plan(terraform: Terraform, plan_file: str, variables: Sequence[str] = (), *, refreshed: bool) -> Plan:
    """The one way in which a saved plan is read. Raises PlanError.

    `plan_file` is relative to the working directory. `variables` are the -var and -var-file words that `show` may need.
    """
    from tfwrap.plan.json_reader import load_plan
    from tfwrap.terraform.queries import show_json

    if not os.path.isfile(os.path.join(terraform.chdir or "", plan_file)):
        raise PlanError(f"{plan_file} cannot be read back")
    operand = f"./{plan_file}" if plan_file.startswith("-") else plan_file
    return load_plan(show_json(terraform, operand, list(variables)), refreshed=refreshed)
