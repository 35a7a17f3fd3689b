"""The narrowest draft that takes one difference for a provider's bug."""

from tfwrap.allow.drafts import Draft, Spot, exact_pattern, exact_value
from tfwrap.allow.strings import spelling_form
from tfwrap.plan.values import Value
from tfwrap.proof.compare import prove
from tfwrap.proof.excuses import Difference, NoValue, Side, or_null
from tfwrap.proof.kinds import empty, injected, spelling, value


def is_described(before: Side, after: Side, spot: Spot) -> bool:
    """Whether the catalog, or a rule that is not live, knows this difference as a bug."""
    difference = Difference(before, after, spot.guide, spot.scope)
    return any(kind.excuse(difference, prove) for kind in (empty, value, injected, spelling))


def bug_draft(before: Side, after: Side, spot: Spot, preferred: str | None) -> Draft:
    """Of the first kind that fits, unless the `preferred` one does too. `value` fits last. Raises RefusalError."""
    finders = {"empty": empty_draft, "spelling": _spelling_draft, "injected": _injected_draft, "value": _value_draft}
    kinds = sorted(finders, key=lambda kind: kind != preferred)
    return next(filter(None, (finders[kind](before, after, spot) for kind in kinds)))


def empty_draft(before: Side, after: Side, spot: Spot) -> Draft | None:
    if all(empty.is_empty(side, zero_is_null=False) for side in (before, after)):
        return spot.draft("empty")
    if all(empty.is_empty(side, zero_is_null=True) for side in (before, after)):
        return spot.draft("empty", zero_is_null=True)
    return None


def _spelling_draft(before: Side, after: Side, spot: Spot) -> Draft | None:
    if not (form := spelling_form(or_null(before), or_null(after))):
        return None
    draft = spot.draft("spelling", form=form[0] if len(form) == 1 else list(form))
    # A rule on a list holds for its strings.
    return draft._replace(place=spot.place.parent) if spot.place.is_element and spot.place.parent else draft


def _value_draft(before: Side, after: Side, spot: Spot) -> Draft | None:
    """None if both sides are null or absent, which the kind does not tell apart."""
    sides = {"from": exact_value(or_null(before), spot), "to": exact_value(or_null(after), spot)}
    keys = {name: stated for name, stated in sides.items() if stated is not None}
    return spot.draft("value", **keys) if keys else None


def _injected_draft(before: Side, after: Side, spot: Spot) -> Draft | None:
    """For a value that goes, or a map's key."""
    place = spot.place
    if after not in (None, NoValue.ABSENT) or isinstance(before, NoValue) or before is None or place.is_element:
        return None
    if after is NoValue.ABSENT and place.parent and place.parent.path and not place.parent.is_element:
        return Draft(place.parent, "injected", {"match": [exact_pattern({place.path[-1]: before}, spot)]})
    if isinstance(before, dict):
        parts: list[Value] = [{name: item} for name, item in before.items() if item is not None]
    else:
        parts = before if isinstance(before, list) else [before]
    patterns = [exact_pattern(part, spot) for part in parts]
    return spot.draft("injected", match=patterns) if patterns and {} not in patterns else None
