"""`tfwrap plan`."""

from contextlib import ExitStack

from tfwrap.terraform.arguments import KNOWN_FLAGS, NotWrappableError
from tfwrap.terraform.relay import Relay
from tfwrap.terraform.scratch import Scratch
from tfwrap.terraform.streams import encode
from tfwrap.wrap.session import Session, preload_analysis


def run(session: Session) -> int:
    invocation = session.invocation
    session.read_rule_files()
    if invocation.positionals:
        raise NotWrappableError
    session.require_local_plans()
    flags = invocation.words(KNOWN_FLAGS["plan"])
    with ExitStack() as stack:
        plan_file, scratch = invocation.last("out"), None
        if not plan_file:
            scratch = stack.enter_context(Scratch())
            scratch.require_room()
            plan_file = str(scratch.path / "plan")
            # It goes first: behind a flag that Terraform rejects, it would cause a second error.
            flags = [f"-out={plan_file}", *invocation.words(KNOWN_FLAGS["plan"] - {"out"})]
        relay = Relay(session.stdout, session.stderr)
        status = relay.run(session.terraform, ["plan", *flags, *invocation.display], preload_analysis)
        from tfwrap.terraform.closing_note import as_unsaved
        from tfwrap.wrap.analysis import analyse, conclude, conclude_failure

        text = as_unsaved(relay.text) if scratch else relay.text
        if status not in (0, 2):
            relay.release(None if text == relay.text else encode(text))
            conclude_failure(session)
            if scratch and status == 1:
                scratch.require_room()  # If the private file was the cause, plain Terraform will succeed.
            return status
        analysis = analyse(session, text, plan_file if scratch else as_operand(plan_file))
    relay.release(encode(analysis.text))
    conclude(session, analysis)
    return 0 if status == 2 and analysis.review and analysis.review.all_hidden else status


def as_operand(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
