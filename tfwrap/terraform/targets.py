"""Keeping a list of -target or -exclude addresses short enough for a command line."""

import re
from collections.abc import Iterable, Iterator

from tfwrap.terraform.addresses import INSTANCE_KEY

MOST_BYTES = 1 << 16
_KEY = re.compile(INSTANCE_KEY)


def fitting(addresses: Iterable[str], others: Iterable[str]) -> list[str]:
    """The addresses; if they are many, the widest module or resource around each that holds none of the `others`."""
    exact = list(dict.fromkeys(addresses))
    if sum(map(len, exact)) <= MOST_BYTES:
        return exact
    taken = {wider for other in others for wider in _around(other)}
    return list(dict.fromkeys(next((wider for wider in _around(one) if wider not in taken), one) for one in exact))


def _around(address: str) -> Iterator[str]:
    """The address up to each of its instance keys, widest first."""
    return (address[: key.start()] for key in _KEY.finditer(address))
