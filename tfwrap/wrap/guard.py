"""The guard around tfwrap's own work on a plan."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tfwrap.errors import TfwrapError
from tfwrap.terraform.arguments import NotWrappableError
from tfwrap.terraform.signals import InterruptError, Signals


class Outcome:
    fault: str | None = None  # why the work failed, as a clause that can follow "because"


@contextmanager
def guard(signals: Signals) -> Iterator[Outcome]:
    """End the block at its first exception or signal, and go on after it. A signal is no fault."""
    outcome = Outcome()
    try:
        with signals.raising(past=False):
            yield outcome
    except InterruptError:
        pass
    except Exception as error:
        outcome.fault = describe(error)


def describe(error: Exception) -> str:
    """The cause in words that are safe to print: the message of an unexpected error could hold a secret."""
    if isinstance(error, TfwrapError | NotWrappableError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"the system says: {error.strerror}"
    return f"tfwrap failed with {type(error).__name__}; please report this"
