"""The plan that `skip_apply` applies in place of the full one."""

from pathlib import Path
from typing import NamedTuple

from tfwrap.errors import PlanError, printable
from tfwrap.plan.configuration import without_instance_keys
from tfwrap.plan.model import Change, Plan
from tfwrap.terraform.apply_steps import PLAN_STEP_FLAGS, Split
from tfwrap.terraform.arguments import EXCLUDING, TARGETING
from tfwrap.terraform.queries import failure_cause
from tfwrap.terraform.spinner import Spinner
from tfwrap.terraform.targets import fitting
from tfwrap.wrap.saved_plan import saved_plan
from tfwrap.wrap.session import Session
from tfwrap.wrap.skipping import Skipping, kind_of
from tfwrap.wrap.variable_file import write_variable_file

_HAS_EXCLUDE = (1, 9)


class NarrowerPlan(NamedTuple):
    file: str
    flag: str  # -target or -exclude
    passed_over: list[str]  # the check blocks that only the full plan's apply would evaluate


def plan_narrower(
    session: Session, split: Split, full: Plan, skipping: Skipping, unchanged: list[str], full_file: str
) -> NarrowerPlan:
    """A plan with exactly the kept changes, saved beside the full one. Raises TfwrapError if there is none.

    Its apply checks the same conditions as the full one's. It also visits the resources in `unchanged`.
    """
    invocation, plan_file = session.invocation, full_file + "-narrower"
    left_out = [change.address for change in skipping.left_out if not change.is_output]
    kept = [a for change in skipping.kept if not change.is_output for a in (change.address, change.moved_from) if a]
    kept += [*skipping.checked, *unchanged, *_behind_outputs(full, skipping)]
    # -exclude silently drops all that depends on the excluded, so conditions there would go unchecked.
    can_exclude = split.release.is_tofu and split.release.version >= _HAS_EXCLUDE and not skipping.checked
    if can_exclude and left_out and not invocation.values(*TARGETING):
        flag, addresses, replaced = "-exclude", fitting(left_out, kept), TARGETING
    elif kept:
        flag, addresses, replaced = "-target", fitting(kept, left_out), TARGETING | EXCLUDING
    else:
        raise PlanError("no other resource changes, so there is nothing to target")
    answers = {name: value for name, value in full.read_variables().items() if name in split.root.prompted}
    args = [
        *("plan", "-no-color", *invocation.words(PLAN_STEP_FLAGS - replaced)),
        *(f"{flag}={address}" for address in addresses),
        *(*write_variable_file(answers, Path(full_file).parent), "-input=false", f"-out={plan_file}"),
    ]
    with Spinner("tfwrap is planning again without the skipped updates") as spinner:
        planned = session.terraform.capture(args, meanwhile=spinner.tick)
    if planned.status:
        raise PlanError(f"the plan without it failed: {failure_cause(planned)}")
    narrower = saved_plan(session, plan_file).read()
    _require_same_effect(skipping, full, narrower)
    visited = {check.address for check in narrower.read_checks()}
    for address in (*skipping.checked, *skipping.checked_values):
        if address not in visited:
            raise PlanError(f"the plan without it would not check the conditions of {printable(address)}")
    return NarrowerPlan(plan_file, flag, [address for address in skipping.check_blocks if address not in visited])


def _behind_outputs(plan: Plan, skipping: Skipping) -> list[str]:
    """The resources that the kept outputs are seen to read: a targeted plan evaluates an output only with them all."""
    pending = [*(change.resource for change in skipping.kept if change.is_output), *skipping.checked_values]
    seen = {change.resource for change in skipping.left_out}
    resources: list[str] = []
    for address in pending:
        for target in sorted(set(plan.configuration.references(without_instance_keys(address)) or ()) - seen):
            seen.add(target)
            (resources if kind_of(target) == "resource" else pending).append(target)
    return resources


def _require_same_effect(skipping: Skipping, full: Plan, narrower: Plan) -> None:
    wanted = {change.key: change for change in skipping.kept}
    got = {change.key: change for change in (*narrower.changes, *narrower.outputs)}
    for change in (*(got[key] for key in got if key not in wanted), *wanted.values()):
        if change.key not in wanted or change.key not in got or not change.same_as(got[change.key]):
            raise PlanError(f"the plan without it would {_difference(change, change.key in wanted)}")
    if narrower.errored or (full.invocations, full.deferred) != (narrower.invocations, narrower.deferred):
        raise PlanError("the plan without it would not have the same actions and deferred changes")


def _difference(change: Change, is_wanted: bool) -> str:
    if change.is_output:
        return "not change the same outputs"
    if is_wanted:
        return f"not make the same change to {printable(change.address)}"
    return f"still change {printable(change.address)}, on which another change or a condition depends"
