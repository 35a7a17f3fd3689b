"""From the text that Terraform printed to the text that the user sees. No failure here is fatal."""

from dataclasses import dataclass

from tfwrap.errors import PlanError, warn
from tfwrap.plan.load import NEWER_FORMAT, load_plan
from tfwrap.plan.model import Plan
from tfwrap.plantext.entries import body_entries
from tfwrap.plantext.text import PlanText
from tfwrap.plantext.triage import could_hold_noise, two_sided_blocks
from tfwrap.proposals.memory import forget_plan, remember_plan
from tfwrap.render.rewrite import rewrite
from tfwrap.rules.findings import Review
from tfwrap.rules.ruleset import RuleSet
from tfwrap.rules.verdicts import review_plan
from tfwrap.terraform.apply_steps import read_once_file
from tfwrap.terraform.arguments import VARIABLES
from tfwrap.terraform.queries import show_json
from tfwrap.wrap.reports import write_failure, write_reports
from tfwrap.wrap.session import Session


@dataclass(frozen=True)
class Analysis:
    """Without a `review`, the text is Terraform's own; `fault` says why, unless there was no need for one."""

    text: str
    review: Review | None = None
    fault: str | None = None


def analyse(session: Session, text: str, plan_file: str) -> Analysis:
    try:
        parsed = PlanText(text)
        if session.stopped or not (session.reports or needs_json(parsed, session.rules)):
            return Analysis(text)
        review = review_plan(read_plan(session, plan_file), session.rules)
        return Analysis(rewrite(review, parsed), review)
    except PlanError as error:
        return Analysis(text, fault=str(error))
    except Exception as error:  # A bug in tfwrap must not cost the user their plan. Its message could hold a secret.
        return Analysis(text, fault=f"tfwrap failed with {type(error).__name__}; please report this")


def read_plan(session: Session, plan_file: str) -> Plan:
    invocation = session.invocation
    if not (session.workdir.path / plan_file).is_file():
        raise PlanError(f"{plan_file} cannot be read back")
    variables = [] if read_once_file(invocation, session.workdir) else invocation.words(VARIABLES)
    data = show_json(session.terraform, plan_file, variables)
    return load_plan(data, refreshed=invocation.is_on("refresh", default=True))


def needs_json(text: PlanText, rules: RuleSet) -> bool:
    """False only if analysing the plan would leave its text as it is."""
    for block in two_sided_blocks(text):
        for rule in rules.for_type(block.type)[0]:
            if not rule.built_in:
                return True
            # Dropped elements and joined strings look like any other change.
            if (rule.match or rule.separator) and any(
                entry.symbol != " " and rule.pattern[0] in (entry.name, "*") for entry in body_entries(text, block)
            ):
                return True
    return could_hold_noise(text)


def conclude(session: Session, analysis: Analysis) -> None:
    """All that follows the showing of a plan: a word on any fault, the reports, and the memory for `allow`."""
    if session.stopped:
        return
    if analysis.fault:
        warn(f"this plan is shown unchanged, because {analysis.fault}")
        write_failure(session.reports, analysis.fault)
    if analysis.review is None:
        forget_plan(session.workdir)
        return
    if analysis.review.plan.newer_format:
        warn(NEWER_FORMAT)
    write_reports(session.reports, analysis.review)
    remember_plan(session.workdir, analysis.review, session.rules)


def conclude_failure(session: Session) -> None:
    write_failure(session.reports, "planning failed")
    forget_plan(session.workdir)
