"""Where plan, apply and show begin, and where they fall back to plain Terraform."""

import os
from importlib import import_module

from tfwrap.errors import warn
from tfwrap.terraform.arguments import NotWrappableError, parse_invocation
from tfwrap.terraform.binary import Handover, find_binary
from tfwrap.terraform.signals import Signals
from tfwrap.wrap.session import Session


def run_wrapped(args: list[str], position: int) -> int | Handover:
    binary, signals = find_binary(args), Signals()
    outcome: int | Handover
    try:
        _require_open_streams()
        invocation = parse_invocation(args, position)
        session = Session(binary, invocation, signals)
        with signals:
            outcome = session.finish(import_module(f"tfwrap.commands.{invocation.command}").run(session))
    except NotWrappableError as plain:
        if plain.reason and not signals.received:
            warn(f"running plain {os.path.basename(binary)}, because {plain.reason}")
        outcome = Handover(binary, args)
    # The handlers are gone by now, so a signal has either been recorded or ends the process: none is lost.
    return signals.exit_status if signals.received and isinstance(outcome, Handover) else outcome


def _require_open_streams() -> None:
    try:
        for descriptor in range(3):
            os.fstat(descriptor)
    except OSError:
        raise NotWrappableError from None
