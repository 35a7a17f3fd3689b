"""From the proof's excuses to the edits that take those differences out of a state."""

from tfwrap.errors import PlanError, printable
from tfwrap.plan.model import Change
from tfwrap.plan.values import marked_positions, to_json, unwrap
from tfwrap.proof.excuses import Excuse, NoValue
from tfwrap.terraform.state_edits import Edit, Put, Remove, Reorder


def edits_to_undo(change: Change, excuses: list[Excuse]) -> list[Edit]:
    """Edits that give the old value its planned order and form, exactly where an excuse says so. Raises PlanError."""
    values = change.values
    moves_marks = values.has_marks and set(marked_positions(values.before)) != set(marked_positions(values.after))
    # Every position is one of the old value, so a list is reordered only after all that is inside it.
    inner_first = sorted(excuses, key=lambda excuse: -len(excuse.at))
    try:
        return [_edit(excuse, moves_marks) for excuse in inner_first if excuse.planned is not NoValue.KEPT]
    except ValueError:
        raise PlanError(f"the planned form of {printable(change.address)} is not known before apply") from None


def _edit(excuse: Excuse, moves_marks: bool) -> Edit:
    if isinstance(excuse.planned, NoValue):
        return Remove(excuse.at)
    planned = unwrap(excuse.planned)
    if excuse.order is None or not isinstance(planned, list):
        return Put(excuse.at, to_json(planned))
    added = tuple(to_json(element) for element, old in zip(planned, excuse.order, strict=True) if old is None)
    from_end = iter(range(-len(added), 0))
    order = tuple(next(from_end) if old is None else old for old in excuse.order)
    return Reorder(excuse.at, order, added, moves_marks)
