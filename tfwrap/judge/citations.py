"""What the rules and the catalog have to say about a finding."""

from collections.abc import Iterable, Iterator

from tfwrap.align.tree import Noise
from tfwrap.judge.findings import Finding
from tfwrap.proof.excuses import Excuse
from tfwrap.report.model import Citation, Verdict
from tfwrap.rules.selection import CheckedRule, Status
from tfwrap.rules.versions import parse_version


def citations_of_excuses(finding: Finding, excuses: list[Excuse]) -> tuple[Citation, ...]:
    used = (finding.selection.by_rule[excuse.rules[0]] for excuse in excuses if excuse.stands_alone)
    return _worth_citing(_cite(checked, checked.remark and f"the rule {checked.remark}") for checked in used)


def citations_in_view(finding: Finding) -> tuple[Citation, ...]:
    return _worth_citing(_in_view(finding))


def _worth_citing(found: Iterable[Citation]) -> tuple[Citation, ...]:
    return tuple(dict.fromkeys(citation for citation in found if citation.reason or citation.link or citation.remark))


def _in_view(finding: Finding) -> Iterator[Citation]:
    describing = [finding.selection.by_rule[rule] for excuse in finding.explained for rule in excuse.rules]
    for found in finding.noisy_lists:
        if found.diff.moved and (entry := finding.place_of(found).ordered):
            yield Citation(entry.reason, entry.link, entry.built_in)
        elif found.diff.noise in (Noise.ORDER, Noise.CHURN):
            describing += [checked for checked in finding.rules_on(found) if checked.rule.kind == "reorder"]
    for checked in describing:
        if checked.status is not Status.OUTGROWN if checked.rule.built_in else finding.verdict is not Verdict.MIXED:
            yield _cite(checked)


def _cite(checked: CheckedRule, limit: str = "") -> Citation:
    rule, locked = checked.rule, checked.locked
    fix = ""
    if rule.fixed_in and not locked:
        fix = f"fixed in provider {rule.fixed_in}"
    elif rule.fixed_in and locked and parse_version(locked) < parse_version(rule.fixed_in):
        fix = f"upgrade the provider from {locked} to {rule.fixed_in} for the fix"
    return Citation(rule.reason, rule.link, rule.built_in, "; ".join(filter(None, [fix, limit])))
