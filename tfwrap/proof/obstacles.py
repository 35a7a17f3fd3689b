"""Why a change stays in view."""

from enum import Enum
from typing import NamedTuple

from tfwrap.plan.model import Change, Plan


class Cause(Enum):
    """The values are part of the JSON report."""

    PLAN_FAILED = "plan-failed"
    NEWER_FORMAT = "newer-format"
    NOT_AN_UPDATE = "not-an-update"
    IMPORTED = "imported"
    MOVED = "moved"
    IDENTITY_CHANGES = "identity-changes"
    DEPOSED = "deposed"
    TRIGGERS_ACTION = "triggers-action"
    NO_RULE = "no-rule"
    NOT_EXCUSED = "not-excused"
    READ_ONLY_IS_SET = "read-only-is-set"
    UNKNOWN_INPUT = "unknown-input"
    SENSITIVE_OUTPUT = "sensitive-output"
    # The proof knows these four only as NO_RULE or NOT_EXCUSED, or not at all. `judge` tells them apart.
    ORDER_MATTERS = "order-matters"
    RULE_ANNOTATES = "rule-annotates"
    RULE_LAPSED = "rule-lapsed"
    MODE = "mode"


class Obstacle(NamedTuple):
    cause: Cause
    path: str = ""  # where, if the cause has a place
    detail: str = ""


def fixed_obstacle(plan: Plan, change: Change, actions: tuple[str, ...] = ("update",)) -> Obstacle | None:
    """Why no rule may hide the change."""
    causes = {
        Cause.PLAN_FAILED: plan.errored,
        Cause.NEWER_FORMAT: plan.newer_format,
        Cause.NOT_AN_UPDATE: change.action not in actions,
        Cause.IMPORTED: change.imported,
        Cause.MOVED: change.moved_from,
        Cause.IDENTITY_CHANGES: change.identity_changes,
        Cause.DEPOSED: change.deposed,
        Cause.TRIGGERS_ACTION: change.triggers_action,
    }
    return next((Obstacle(cause) for cause, holds in causes.items() if holds), None)
