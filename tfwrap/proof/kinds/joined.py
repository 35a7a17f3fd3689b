"""`separator`: a string holds a list."""

from tfwrap.proof.excuses import Difference, Excuses, Prove, within_string
from tfwrap.proof.place import Place


def separator_at(place: Place) -> str | None:
    return next((rule.separator for rule in place.list_rules if rule.separator), None)


def excuse(difference: Difference, prove: Prove) -> Excuses:
    before, after, place, scope = difference
    if not isinstance(before, str) or not isinstance(after, str) or not (separator := separator_at(place)):
        return None
    inner = prove([*before.split(separator)], [*after.split(separator)], place, scope)
    if not inner:
        return None
    first, *rest = within_string(inner)
    return [first._replace(planned=after), *rest]
