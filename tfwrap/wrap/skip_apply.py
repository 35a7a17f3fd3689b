"""`skip_apply`: keeping updates that change nothing away from APIs that reject them."""

import json
from typing import Any

from tfwrap.errors import PlanError, printable, warn
from tfwrap.judge.judgement import Judgement, judge
from tfwrap.plan.model import Change, Plan
from tfwrap.plan.values import to_json
from tfwrap.plantext.text import PlanText, without_progress
from tfwrap.render.style import Style, count, listing
from tfwrap.render.terminal import rewrite
from tfwrap.report.model import Item
from tfwrap.terraform.apply_steps import PLAN_STEP_FLAGS, Split
from tfwrap.terraform.arguments import TARGETING
from tfwrap.terraform.closing_note import without_closing_note
from tfwrap.terraform.spinner import Spinner
from tfwrap.terraform.streams import decode
from tfwrap.wrap.analysis import Analysis
from tfwrap.wrap.pipeline import Shown
from tfwrap.wrap.saved_plan import saved_plan
from tfwrap.wrap.session import Session

_HAS_EXCLUDE = (1, 9)


def skip_saved_plan(session: Session, plan_file: str) -> str | None:
    """What to say in place of applying a saved plan that holds only skipped updates; None if it is to be applied."""
    judgement = judge(saved_plan(session, plan_file).read(), session.rules)
    if _only_skipped(judgement):
        return _nothing_sent(session, judgement.report.resources)
    if skipped := _skipped(judgement):
        warn(f"the saved plan holds other changes too, so it is applied whole, with the update to {_names(skipped)}")
    return None


def leave_out_skipped(session: Session, split: Split, analysis: Analysis, plan_file: str) -> Shown:
    judgement = analysis.judgement
    if judgement is None or session.stopped:
        return Shown(analysis.text, plan_file)
    if _only_skipped(judgement):
        return Shown(analysis.text + _nothing_sent(session, judgement.report.resources), None)
    text = analysis.text
    if skipped := _skipped(judgement):
        try:
            return _plan_again(session, split, judgement, plan_file + "-narrowed")
        except PlanError as error:
            text += _remark(session, f"cannot leave out {_names(skipped)} (skip_apply), because {error}.")
    return Shown(text + also_sent(session, judgement), plan_file)


def _plan_again(session: Session, split: Split, judgement: Judgement, plan_file: str) -> Shown:
    invocation, skipped = session.invocation, _skipped(judgement)
    kept = [
        c for c, item in zip(judgement.plan.changes, judgement.report.resources, strict=True) if not item.skips_apply
    ]
    excludes = split.release.is_tofu and split.release.version >= _HAS_EXCLUDE and not invocation.values(*TARGETING)
    if excludes:
        narrowing = [f"-exclude={item.address}" for item in skipped]
    elif kept:
        narrowing = [
            f"-target={address}" for change in kept for address in (change.address, change.moved_from) if address
        ]
    else:
        raise PlanError("no other resource changes, so there is nothing to target")
    args = ["plan", *invocation.display, *invocation.words(PLAN_STEP_FLAGS - TARGETING), *narrowing]
    with Spinner("tfwrap is planning again without the skipped updates") as spinner:
        planned = session.terraform.capture(
            [*args, "-input=false", f"-out={plan_file}"],
            like=session.stdout,
            env=_prompted_values(split, judgement.plan),
            meanwhile=spinner.tick,
        )
    if planned.status or session.stopped:
        raise PlanError("the plan without it failed")
    parsed = PlanText(without_progress(without_closing_note(decode(planned.stdout))))
    narrowed = judge(saved_plan(session, plan_file).read(), session.rules, parsed)
    _check_same_changes(kept, judgement.plan, narrowed.plan)

    text = rewrite(narrowed.report, parsed)
    flag = "-exclude" if excludes else "-target"
    explanation = (
        f"left out {_names(skipped)} (skip_apply), where only order differs.\n"
        f"It planned again with {flag}, so {split.release.product} warns about targeting and incomplete changes.\n"
        "This plan holds exactly the real changes of the full one."
    )
    return Shown(text + _remark(session, explanation) + also_sent(session, narrowed), plan_file)


def _check_same_changes(kept: list[Change], full: Plan, narrowed: Plan) -> None:
    wanted, got = ({(c.address, c.deposed): c for c in changes} for changes in (kept, narrowed.changes))
    for address, _ in sorted(got.keys() - wanted.keys(), key=str):
        raise PlanError(f"the plan without it would still change {printable(address)}, on which a real change depends")
    for key in wanted:
        if key not in got or not wanted[key].same_as(got[key]):
            raise PlanError(f"the plan without it would not make the same change to {printable(key[0])}")
    if len(full.outputs) != len(narrowed.outputs) or not all(map(Change.same_as, full.outputs, narrowed.outputs)):
        raise PlanError("the plan without it would not change the same outputs")
    if narrowed.errored or (full.invocations, full.deferred) != (narrowed.invocations, narrowed.deferred):
        raise PlanError("the plan without it would not have the same actions and deferred changes")


def _prompted_values(split: Split, plan: Plan) -> dict[str, str]:
    """The answers to the first plan's prompts, so that nobody is asked twice."""
    values: dict[str, Any] = {name: to_json(value) for name, value in plan.read_variables().items()}
    return {
        f"TF_VAR_{name}": value if isinstance(value, str) else json.dumps(value, default=float)
        for name, value in values.items()
        if name in split.root.prompted
    }


def _skipped(judgement: Judgement) -> list[Item]:
    return [item for item in judgement.report.resources if item.skips_apply]


def _only_skipped(judgement: Judgement) -> bool:
    return judgement.report.all_hidden and all(item.skips_apply for item in judgement.report.pending)


def _names(items: list[Item]) -> str:
    return printable(listing([item.address for item in items]))


def _nothing_sent(session: Session, skipped: list[Item]) -> str:
    return _remark(session, f"sent nothing: only order differs in {_names(skipped)}, and skip_apply leaves that out.")


def also_sent(session: Session, judgement: Judgement) -> str:
    """The remark above apply's prompt that names what is hidden and still sent; empty if there is nothing."""
    if not judgement.report.hidden:
        return ""
    return _remark(
        session,
        f"will also send {count(len(judgement.report.hidden), 'hidden update')}: {_names(judgement.report.hidden)}.",
    )


def _remark(session: Session, text: str) -> str:
    return "\n" + Style(session.invocation.coloured).note(f"tfwrap {text}") + "\n"
