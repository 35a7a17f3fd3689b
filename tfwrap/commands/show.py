"""`tfwrap show PLANFILE`."""

from tfwrap.errors import RulesError
from tfwrap.terraform.arguments import KNOWN_FLAGS, NotWrappableError
from tfwrap.terraform.relay import Relay
from tfwrap.terraform.streams import encode
from tfwrap.wrap.session import Session, preload_analysis


def run(session: Session) -> int:
    invocation = session.invocation
    operands = [*invocation.positionals, *invocation.values("plan")]
    if len(operands) != 1 or operands[0].startswith("-") or not _is_saved_plan(session, operands[0]):
        raise NotWrappableError
    try:
        session.read_rule_files()
    except RulesError as error:
        raise NotWrappableError(f"a rules file is broken: {error}") from None
    session.require_local_plans()
    relay = Relay(session.stdout, session.stderr)
    args = ["show", *invocation.display, *invocation.words(KNOWN_FLAGS["show"]), *invocation.positionals]
    if status := relay.run(session.terraform, args, preload_analysis):
        relay.release()
        return status
    from tfwrap.wrap.analysis import analyse, conclude

    analysis = analyse(session, relay.text, operands[0])
    relay.release(encode(analysis.text))
    conclude(session, analysis)
    return 0


def _is_saved_plan(session: Session, name: str) -> bool:
    """False for a state file, which `show` takes too, and for what cannot be read twice."""
    path = session.workdir.path / name
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    return not (start.lstrip().startswith(b"{") and b'"lineage"' in start)
