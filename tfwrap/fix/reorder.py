"""One list that the plan has in another order than the API."""

from dataclasses import dataclass

from tfwrap.plan.values import Value


@dataclass(frozen=True, eq=False)
class Reorder:
    address: str
    name: str  # the list's path, as far as it may be printed
    position: tuple[str | int, ...]  # of the list in `planned`
    planned: Value  # the resource's attributes
    elements: list[Value]  # in the planned order
    returned: list[Value]  # in the API's order
    wanted: list[int]  # indexes of `elements` in the API's order, without those that the plan adds
    separator: str | None = None  # if the list is a joined string
    sensitive: bool = False  # as a whole; single elements carry their own marks
    order_matters: str | None = None

    def __str__(self) -> str:
        return f"{self.address}: {self.name}"
