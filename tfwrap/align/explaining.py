"""The rules that help to draw a change: all of them, live or not, and one that lets any list move."""

from functools import lru_cache

from tfwrap.proof.place import Place
from tfwrap.rules.model import SAME_MEANING_KINDS, Rule
from tfwrap.rules.paths import Steps
from tfwrap.rules.selection import LiveRules, Selection, Status


class _AnyList(Rule):
    def names(self, place: Steps) -> bool:
        return True


ANY_LIST = _AnyList(source="", number=0, attribute="*")


@lru_cache(maxsize=256)
def explaining_place(selection: Selection, is_drift: bool) -> Place:
    """The resource under those rules. It must never reach `decide`."""
    # Once the provider is fixed, what the catalog describes is really changed.
    mended = [item.rule for item in selection.checked if item.status is Status.OUTGROWN and item.rule.built_in]
    rules = (item.rule for item in selection.checked if item.rule.kind == "reorder" or item.rule not in mended)
    # The other kinds have a direction, and drift runs against it.
    return Place(LiveRules(allow=(*(r for r in rules if not is_drift or r.kind in SAME_MEANING_KINDS), ANY_LIST)))


def is_named(place: Place) -> bool:
    """Whether any rule or catalog entry names the place."""
    return len(place.rules) > 1
