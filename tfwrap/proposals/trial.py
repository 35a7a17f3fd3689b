"""Holding tables that are not written yet against the real proof."""

from tfwrap.errors import RulesError
from tfwrap.judge.findings import find
from tfwrap.judge.items import item_for
from tfwrap.plan.model import Change, Plan
from tfwrap.proof.decide import decide_alone
from tfwrap.proof.excuses import Excuse
from tfwrap.proposals.drafts import RealChangeError
from tfwrap.proposals.model import RefusalError, Table
from tfwrap.render.notes import obstacle_text
from tfwrap.report.model import Cause
from tfwrap.rules.parse import rules_from_document
from tfwrap.rules.selection import CheckedRule, Selection, Status

PROPOSED = "the proposal"


class Trials:
    """Changes with the same rules and the same noise share the parsed tables, and every place looked up in them."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._selections: dict[tuple[Selection, bool, str], Selection] = {}

    def excuses(self, change: Change, selection: Selection, tables: list[Table], *, waits: bool) -> list[Excuse]:
        """What hides the change once the tables join its rules. Raises RefusalError if they do not hide it."""
        key = selection, change.is_output, repr(tables)
        if key not in self._selections:
            self._selections[key] = _extended(selection, tables, change)
        extended = self._selections[key]
        decision = decide_alone(self._plan, change, extended.live, defers_unknowns=waits)
        if isinstance(decision, list):
            return decision
        obstacle = item_for(find(self._plan, change, extended, decision), may_hide=True, with_created=False).obstacle
        if obstacle is None or obstacle.cause in (Cause.NO_RULE, Cause.NOT_EXCUSED):
            raise RealChangeError
        raise RefusalError(obstacle_text(obstacle))


def _extended(selection: Selection, tables: list[Table], change: Change) -> Selection:
    subject = {"output": "*"} if change.is_output else {"resource": "proposed"}
    try:
        rules = rules_from_document({"allow": [subject | table for table in tables]}, PROPOSED).allow
    except RulesError:
        raise RefusalError("a field's name cannot be written as a rule's path") from None
    return Selection((*(CheckedRule(rule, Status.LIVE, None) for rule in rules), *selection.checked), selection.ordered)
