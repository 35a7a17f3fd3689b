"""One address, with `[*]` for a key, for the instances that have the same noise."""

import re
from collections.abc import Iterable, Iterator

from tfwrap.address import EVERY_KEY, KEY_OR_STAR
from tfwrap.allow.model import Proposal
from tfwrap.rules.paths import literal_glob


def widened(address: str, wanted: str) -> str:
    """A rule's glob for the address, with `[*]` wherever `wanted` has it."""
    keys = re.findall(KEY_OR_STAR, wanted)
    return _glob(address, {index for index, key in enumerate(keys) if key == EVERY_KEY})


def same_noise(proposals: Iterable[Proposal]) -> Iterator[tuple[str, list[Proposal]]]:
    """The instances of one resource that need the same rules, with a glob that has `[*]` where their keys differ."""
    groups: dict[tuple[str, str], list[Proposal]] = {}
    for proposal in proposals:
        if proposal.tables and proposal.type:
            rules = repr([table | {"address": ""} for table in proposal.tables])
            groups.setdefault((re.sub(KEY_OR_STAR, EVERY_KEY, proposal.address), rules), []).append(proposal)
    for group in groups.values():
        if len(group) > 1:
            columns = zip(*(re.findall(KEY_OR_STAR, proposal.address) for proposal in group), strict=True)
            yield _glob(group[0].address, {index for index, keys in enumerate(columns) if len(set(keys)) > 1}), group


def _glob(address: str, wild: set[int]) -> str:
    parts = re.split(f"({KEY_OR_STAR})", address)  # The keys stand at the odd positions.
    return "".join(EVERY_KEY if at % 2 and at // 2 in wild else literal_glob(part) for at, part in enumerate(parts))
