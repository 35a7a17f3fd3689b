"""From the text that Terraform printed to the text that the user sees. The pipeline guards each function here."""

from dataclasses import dataclass

from tfwrap.plan.load import NEWER_FORMAT
from tfwrap.plantext.entries import body_entries
from tfwrap.plantext.text import PlanText
from tfwrap.plantext.triage import could_hold_noise, two_sided_blocks
from tfwrap.proposals.memory import remember_plan
from tfwrap.render.rewrite import rewrite
from tfwrap.rules.findings import Review
from tfwrap.rules.ruleset import RuleSet
from tfwrap.rules.verdicts import review_plan
from tfwrap.wrap.reports import write_reports
from tfwrap.wrap.saved_plan import PlanSource
from tfwrap.wrap.session import Session


@dataclass(frozen=True)
class Analysis:
    """Without a `review`, the plan needed none, and the text is Terraform's own."""

    text: str
    review: Review | None = None
    notices: tuple[str, ...] = ()  # lines for stderr, which follow the text

    @property
    def all_hidden(self) -> bool:
        return self.review is not None and self.review.all_hidden


def analyse(session: Session, text: str, source: PlanSource) -> Analysis:
    """Judge and redraw the plan that `text` shows. Raises PlanError if it cannot be read."""
    parsed = PlanText(text)
    if session.stopped or not (session.reports or needs_json(parsed, session.rules)):
        return Analysis(text)
    review = review_plan(source.read(), session.rules)
    return Analysis(rewrite(review, parsed), review, (NEWER_FORMAT,) * review.plan.newer_format)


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


def report(session: Session, analysis: Analysis) -> None:
    """Write the reports that the environment asks for."""
    if analysis.review:
        write_reports(session.reports, analysis.review)


def remember(session: Session, analysis: Analysis) -> None:
    """Keep the plan's noise for `allow`."""
    if analysis.review:
        remember_plan(session.workdir, analysis.review, session.rules)
