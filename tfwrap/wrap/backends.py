"""Where a run leaves the local path, because its backend plans on a server."""

from tfwrap.terraform.arguments import NotWrappableError
from tfwrap.terraform.binary import Handover
from tfwrap.wrap.session import Session


def run_remotely(session: Session) -> int | Handover | None:
    """The outcome of a plan, apply or show that cannot use a local plan file, or None if it can use one.

    Each command calls this after it has read the rules, and before it asks for `-out`, which a server would turn into
    a run that can be applied. Raises NotWrappableError.
    """
    if obstacle := session.workdir.backend_obstacle:
        raise NotWrappableError(obstacle)
    if not session.workdir.uses_server:
        return None
    from tfwrap.wrap.remote import run_on_server

    return run_on_server(session)
