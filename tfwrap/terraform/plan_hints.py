"""What a saved plan suggests before its text is read. It decides only when `show -json` starts, never a verdict."""

from pathlib import Path
from typing import Any

from tfwrap.terraform.addresses import parse_address
from tfwrap.terraform.packed_values import unpack
from tfwrap.terraform.plan_file import REPLACEMENTS, UPDATE, ChangeKey, read_plan_file
from tfwrap.terraform.plan_message import UnreadableError, read_message


class PlanHints:
    """Reads a plan of any release. Raises UnreadableError."""

    def __init__(self, plan_file: Path) -> None:
        self._file, plan = plan_file, read_message(plan_file)
        self.failed: bool = plan.errored
        self._changes: dict[ChangeKey, Any] = {}
        self.updated_types: dict[ChangeKey, str] = {}  # of each update and replacement
        for resource in plan.changes:
            if resource.change.action in (UPDATE, *REPLACEMENTS) and (address := parse_address(resource.address)):
                key = address.mode, resource.address, None
                self._changes[key], self.updated_types[key] = resource.change, address.type

    def has_unread_reorder(self) -> bool:
        """Whether a list only changes its order in a replacement, or in an update with unknown values."""
        for change in self._changes.values():
            before, after = (unpack(value.packed) for value in change.values)
            if (change.action != UPDATE or after.has_unknowns) and _holds_reorder(before.raw, after.raw):
                return True
        return False

    def leaves_unread(self) -> bool:
        """Whether the file lacks the values of an update, a replacement or an output."""
        try:
            unread = read_plan_file(self._file).unread
        except UnreadableError:
            return True
        return not unread.isdisjoint(self._changes) or any(mode == "output" for mode, _, _ in unread)


def _holds_reorder(before: Any, after: Any) -> bool:
    if before == after:
        return False
    if isinstance(before, dict) and isinstance(after, dict):
        return any(_holds_reorder(value, after.get(name)) for name, value in before.items())
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return sorted(map(repr, before)) == sorted(map(repr, after)) or any(map(_holds_reorder, before, after))
    return False
