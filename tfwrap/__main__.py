"""The entry point: exec the real binary, wrap it, or run a command of tfwrap's own.

A passed-through command pays for every import here, so all else is imported on demand.
"""

import os
import sys

from tfwrap.errors import TfwrapError, warn
from tfwrap.terraform.binary import (
    Handover,
    called_by_terraform_name,
    find_binary,
    is_call_from_self,
    onward_binary,
    reset_signal,
)

WRAPPED = ("plan", "apply", "show")
OWN = ("review", "allow", "rules", "doctor", "completion")
HELP = ("-help", "--help", "-h")
SIGINT = 2


def main() -> int:
    """The one place where errors become a message and an exit code, and where the process is replaced."""
    try:
        outcome = dispatch(sys.argv[1:])
        if isinstance(outcome, Handover):
            outcome.execute()
    except TfwrapError as error:
        warn(str(error))
        return 1
    assert isinstance(outcome, int)
    if outcome < 0:  # Terraform died by a signal, or would have.
        reset_signal(-outcome)
        os.kill(os.getpid(), -outcome)
        return 128 - outcome
    return outcome


def dispatch(args: list[str]) -> int | Handover:
    position = 1 if args and args[0].startswith("-chdir=") else 0
    command = args[position] if position < len(args) else ""
    if is_call_from_self(args):
        return Handover(onward_binary(args), args)
    if os.environ.get("COMP_LINE"):
        return Handover(find_binary(args), args)
    if command in OWN:
        from tfwrap.commands.cli import run_own_command

        return run_own_command(args[position:], chdir=args[0].partition("=")[2] if position else None)
    reset_signal(SIGINT, unless_ignored=True)  # no traceback on Ctrl-C
    if command in WRAPPED and os.environ.get("TFWRAP_MODE") != "off":
        import gc

        gc.disable()  # This process is short-lived, and Terraform waits for its imports.
        from tfwrap.wrap.start import run_wrapped

        outcome = run_wrapped(args, position)
        if isinstance(outcome, int) and outcome >= 0:
            os._exit(outcome)  # Nothing is buffered, and Python takes longer to shut down than tfwrap to finish.
        return outcome
    if len(args) == 1 and command in HELP and not called_by_terraform_name():
        from tfwrap.commands.help import show_help

        return show_help(args)
    return Handover(find_binary(args), args)


if __name__ == "__main__":
    sys.exit(main())
