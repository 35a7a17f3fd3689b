"""Where a run leaves the local path, because its backend plans on a server."""

from tfwrap.terraform.arguments import NotWrappableError
from tfwrap.terraform.binary import Handover
from tfwrap.wrap.session import Session


def run_remotely(session: Session) -> int | Handover | None:
    """The outcome of a plan, apply or show that cannot use a local plan file, or None if it can use one.

    Each command calls this after it has read the rules, and before it asks for `-out`. Raises NotWrappableError.
    """
    if obstacle := session.workdir.backend_obstacle:
        raise NotWrappableError(obstacle)
    return None
