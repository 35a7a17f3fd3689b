"""Finding out whether a cloud or remote backend plans on this machine or on its server.

Nothing on disk says so, and no command prints it. So tfwrap starts a plan that cannot get past its first checks, and
reads in the log which backend began it.
"""

import os
import re

from tfwrap.terraform.arguments import NotWrappableError
from tfwrap.terraform.process import Terraform
from tfwrap.terraform.queries import failure_cause
from tfwrap.terraform.spinner import Spinner

# A server refuses this parallelism. The probe does not rest on that alone, since the limit may be lifted.
_PROBE = ["plan", "-no-color", "-input=false", "-lock=false", "-parallelism=9"]
# Every backend refuses to generate configuration over a path that exists, before it uploads, reads or locks anything.
_STOP = "-generate-config-out=."
# Before 1.5 that flag is unknown. Those versions keep their limit for good, and this stops their local plan.
_STOP_BEFORE_1_5 = "-var=tfwrap probe="
_UNKNOWN_FLAG = b"not defined: -generate-config-out"
_STARTED = re.compile(rb"\[INFO\] +(backend/local|backend/remote|cloud): starting Plan operation")


def plans_locally(terraform: Terraform, variables: list[str]) -> bool:
    """Whether the workspace is in local execution mode. Creates no run. Raises NotWrappableError if it cannot tell.

    `variables` are the user's -var and -var-file words, without which some configurations do not load.
    """
    if os.environ.get("TF_FORCE_LOCAL_BACKEND"):
        return True
    logged = {"TF_LOG": "info", "TF_LOG_PATH": ""}
    with Spinner("tfwrap is asking for the workspace's execution mode") as spinner:
        probed = terraform.capture([*_PROBE, _STOP, *variables], env=logged, meanwhile=spinner.tick)
        if _UNKNOWN_FLAG in probed.stderr and not terraform.signals.received:
            probed = terraform.capture([*_PROBE, _STOP_BEFORE_1_5], env=logged, meanwhile=spinner.tick)
    if started := _STARTED.search(probed.stderr):
        return started[1] == b"backend/local"
    raise NotWrappableError(f"the workspace's execution mode cannot be told ({failure_cause(probed)})")
