"""Putting a plan that has just been shown on record for `allow`."""

from tfwrap.garbage import no_garbage_collection
from tfwrap.judge.judgement import Judgement
from tfwrap.plantext.text import Part, PlanText
from tfwrap.proposals.memory import LastPlan, store
from tfwrap.proposals.model import Survey
from tfwrap.proposals.survey import survey
from tfwrap.terraform.apply_steps import read_once_file
from tfwrap.terraform.arguments import BOTH_STEPS, PLAN_STEP_ONLY, Invocation
from tfwrap.terraform.workdir import Workdir

# These hold addresses, file names and switches. `-var` holds a value.
_KEPT_FLAGS = (PLAN_STEP_ONLY | BOTH_STEPS | {"var-file"}) - {"input", "show-sensitive"}


def remember_plan(workdir: Workdir, invocation: Invocation, shown: Judgement | PlanText) -> None:
    """`shown` is only the text if that showed the plan to have no noise."""
    if isinstance(shown, PlanText):
        found = Survey(other_updates=[block.key[0] for block in shown.blocks(Part.ACTION) if block.symbol == "~"])
    else:
        with no_garbage_collection():
            found = survey(shown)
    store(workdir, LastPlan(found, invocation.words(_KEPT_FLAGS), _why_unrepeatable(workdir, invocation)))


def _why_unrepeatable(workdir: Workdir, invocation: Invocation) -> str | None:
    if invocation.command == "show" or invocation.positionals:
        return "was a saved one"
    if invocation.values("var"):
        return "had -var, which is not kept"
    return read_once_file(invocation, workdir) and "read a file from a pipe"
