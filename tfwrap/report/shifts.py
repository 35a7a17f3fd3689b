"""Objects that only change their index, key or name. Terraform does not know that, and updates or replaces them."""

from collections.abc import Mapping
from typing import NamedTuple


class Shift(NamedTuple):
    """The instances of one counted resource or module. Each key is written as in an address, with its brackets."""

    name: str  # the address up to the key
    addresses: tuple[str, ...]  # all changes that belong to it
    shifted_from: Mapping[str, str]  # for an address, the other one that holds its planned values today
    sources: Mapping[str, str]  # the same for keys, also where an object keeps its key
    removed: Mapping[str, str]  # today's key of each object that really goes, with a value to know it by, or ""
    added: Mapping[str, str]  # the same for the planned key of each object that is really new
    edited: Mapping[str, tuple[str, ...]]  # by planned key, the attributes that really change
    doubtful: tuple[str, ...]  # unknown attributes, and a module's resources that do not just shift along
    replaces: bool  # whether Terraform replaces any of them


class Rename(NamedTuple):
    old: str
    new: str
    edited: tuple[str, ...]  # the attributes that change too
    doubtful: tuple[str, ...]  # those that may, since the configuration leaves them unknown
