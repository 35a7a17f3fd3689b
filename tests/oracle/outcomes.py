"""Comparing what two twins hold after apply."""

import json
import re
from dataclasses import dataclass

_REVISION = re.compile(r"([\w-]+)@\d+")


@dataclass(frozen=True)
class Difference:
    """`attribute` is the first that differs, or None if only one twin has the address."""

    address: str
    attribute: str | None = None
    old: object = None
    new: object = None

    def __str__(self):
        if not self.attribute:
            return f"{self.address} is in only one twin"
        return f"{self.address}.{self.attribute} is {json.dumps(self.new)}, not {json.dumps(self.old)}"


def differences(old, new):
    found = [Difference(address) for address in sorted(old.keys() ^ new.keys())]
    for address in sorted(old.keys() & new.keys()):
        if names := [name for name, value in old[address].items() if value != new[address][name]]:
            name = min(names, key=lambda name: name == "revision")  # A revision only says that something else differs.
            found.append(Difference(address, name, old[address][name], new[address][name]))
    return found


def but_for_noise(outcome):
    """The outcome without all that applying noise changes: the numbers of revisions, and the order in a noisy output.

    Whatever quotes a revision must still quote the current one. The API itself sorts what `fix` moves, so no order
    in it is free.
    """
    current = {values.get("revision") for values in outcome.values()}

    def without_number(match):
        return f"{match[1]}@{'current' if match[0] in current else 'stale'}"

    plain = json.loads(_REVISION.sub(without_number, json.dumps(outcome)))
    for values in plain.values():
        if isinstance(values.get("value"), dict):
            values["value"]["hosts"].sort()
    return plain
