"""One list that the plan has in another order than the API."""

import re
from dataclasses import dataclass

from tfwrap.align.tree import ListDiff
from tfwrap.plan.values import Position, Value
from tfwrap.terraform.addresses import KEY_OR_STAR

ADDRESS_STEP = re.compile(rf"([^.\[]+)({KEY_OR_STAR})?")


@dataclass(frozen=True, eq=False, kw_only=True)
class Reorder:
    """Of its values, only `public` and `redacted` may be printed."""

    address: str
    name: str  # the list's path, as far as it may be printed
    position: Position  # of the list in `planned`
    planned: Value  # the resource's attributes that change
    public: Value  # the same without secrets
    elements: list[Value]  # in the planned order
    returned: list[Value]  # in the API's order
    wanted: list[int]  # indexes of `elements` in the API's order, without those that the plan adds
    separator: str | None = None  # if the list is a joined string
    redacted: ListDiff | None = None
    sensitive: bool = False  # as a whole; single elements carry their own marks
    order_matters: str | None = None  # if it does, the words that say so

    def __str__(self) -> str:
        return f"{self.address}: {self.name}"

    def is_in(self, address: str | None) -> bool:
        """As with -target, a resource stands for its instances and a module for its resources. `[*]` is any key."""
        if address is None:
            return True
        steps = [
            re.escape(name) + (f"(?:{KEY_OR_STAR})?" if key in ("", "[*]") else re.escape(key))
            for name, key in ADDRESS_STEP.findall(address)
        ]
        return bool(re.match(r"\.".join(steps) + r"(?:\.|$)", self.address))
