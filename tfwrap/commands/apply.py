"""`tfwrap apply`: plan to a private file, show it, ask, and become the apply of exactly that file."""

from tfwrap.plantext.text import PlanText
from tfwrap.terraform.apply_steps import Split, split_apply
from tfwrap.terraform.approval import Approval
from tfwrap.terraform.arguments import NotWrappableError
from tfwrap.terraform.binary import Handover
from tfwrap.terraform.closing_note import without_closing_note
from tfwrap.terraform.queries import release
from tfwrap.terraform.relay import Relay
from tfwrap.terraform.scratch import Scratch
from tfwrap.terraform.streams import decode, encode
from tfwrap.wrap.session import Session, preload_analysis


def run(session: Session) -> int | Handover:
    invocation = session.invocation
    rules = session.read_rule_files()
    may_skip = rules is not None and rules.skips_applies
    if invocation.is_on("destroy") or invocation.values("invoke") or len(invocation.positionals) > 1:
        raise NotWrappableError
    # Nobody reads this plan first, and splitting it would make queued jobs fail with a stale plan.
    if (invocation.positionals or invocation.is_on("auto-approve")) and not may_skip:
        raise NotWrappableError
    session.require_local_plans()
    if invocation.positionals:
        from tfwrap.wrap.skip_apply import skip_saved_plan

        return skip_saved_plan(session, invocation.positionals[0])
    split = split_apply(invocation, session.workdir, release(session.terraform))
    with Scratch() as scratch:
        scratch.require_room()
        outcome = session.finish(0 if session.stopped else _plan_and_ask(session, split, scratch))
        if isinstance(outcome, Handover):
            scratch.keep_until_process_ends()
        return outcome


def _plan_and_ask(session: Session, split: Split, scratch: Scratch) -> int | Handover:
    plan_file = str(scratch.path / "plan")
    relay = Relay(session.stdout, session.stderr, reword_errors=_as_usage_of_apply)
    status = relay.run(
        session.terraform, ["plan", "-detailed-exitcode", f"-out={plan_file}", *split.plan_flags], preload_analysis
    )
    from tfwrap.wrap.analysis import analyse, conclude, conclude_failure
    from tfwrap.wrap.skip_apply import leave_out_skipped

    text = without_closing_note(relay.text)
    if status not in (0, 2):
        relay.release(None if text == relay.text else encode(text))
        conclude_failure(session)
        if status == 1:
            scratch.require_room()  # If the private file was the cause, plain Terraform will succeed.
        return status
    # A shim may turn exit code 2 into 0, so only the text can show that there is nothing to approve.
    has_changes = status == 2 or not PlanText(decode(relay.passed_on) + text).has_nothing_to_approve

    analysis = analyse(session, text, plan_file)
    chosen = leave_out_skipped(session, split, analysis, plan_file)
    relay.release(encode(chosen.text))
    conclude(session, analysis)
    if session.stopped or chosen.plan_file is None:
        return 0
    if has_changes and not session.invocation.is_on("auto-approve") and not _approved(session, split):
        return 1
    return session.terraform.handover([*split.apply_args, chosen.plan_file])


def _as_usage_of_apply(errors: bytes) -> bytes:
    return errors.replace(b" plan -help\n", b" apply -help\n")


def _approved(session: Session, split: Split) -> bool:
    invocation = session.invocation
    approval = Approval(
        split.release.product,
        session.workdir.workspace,
        invocation.is_on("refresh-only"),
        invocation.coloured,
        session.stdout,
        session.stderr,
    )
    return approval.ask(session.signals)
