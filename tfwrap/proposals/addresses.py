"""The ADDRESS that a user gives `allow`, and one address for the instances that have the same noise."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from tfwrap.proposals.model import Proposal
from tfwrap.rules.globs import literal_glob
from tfwrap.terraform.addresses import KEY_OR_STAR

EVERY_KEY = "[*]"


def is_within(address: str, wanted: str | None) -> bool:
    """As with -target, a resource stands for its instances and a module for its resources. `[*]` is any key."""
    return wanted is None or _rest(address, wanted) is not None


def names_resource(address: str, wanted: str) -> bool:
    """Whether `wanted` is the instance or its resource, and not just a module around it."""
    rest = _rest(address, wanted)
    return rest is not None and re.fullmatch(f"({KEY_OR_STAR})?", rest) is not None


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


def _rest(address: str, wanted: str) -> str | None:
    found = _pattern(wanted).match(address)
    return address[found.end() :] if found else None


@cache
def _pattern(wanted: str) -> re.Pattern[str]:
    parts = re.split(f"({KEY_OR_STAR})", wanted)
    return re.compile(
        "".join(KEY_OR_STAR if part == EVERY_KEY else re.escape(part) for part in parts) + r"(?=[.\[]|\Z)"
    )
