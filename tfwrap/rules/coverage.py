"""What the rules for one resource allow at each place in it."""

from collections.abc import Sequence
from functools import partial

from tfwrap.align.tolerance import Allowance, Guard, Matcher, Place
from tfwrap.plan.model import Change
from tfwrap.plan.values import Path
from tfwrap.rules.model import Entry, Rule
from tfwrap.rules.patterns import element_matches, glob_matches, names_path, names_path_or_parent, steps_left
from tfwrap.rules.ruleset import RuleSet, Standing, Status


class Coverage:
    """`hiding` holds only what live rules allow. `drawing` takes help from every rule, and lets any list move."""

    def __init__(self, standings: Sequence[Standing], ordered: Sequence[Entry]) -> None:
        self.standings = standings
        self._ordered = ordered
        self.hiding = Place(self._for_hiding)
        self.drawing = Place(self._for_drawing)

    def on(self, place: Place) -> list[Standing]:
        return [standing for standing in self.standings if names_path(standing.rule.pattern, place.rule_path)]

    def ordered_entry(self, place: Place) -> Entry | None:
        """The `[[ordered]]` entry that holds for the list."""
        overruled = any(s.live and not s.rule.built_in and not s.rule.has_globs for s in self.on(place))
        for entry in self._ordered:
            named = names_path(entry.pattern, place.path) or names_path(entry.pattern, place.rule_path)
            if named and not (entry.built_in and overruled):
                return entry
        return None

    def user_annotates(self, place: Place) -> bool:
        return any(s.rule.action == "annotate" and not s.rule.built_in for s in self.on(place))

    def permitting(self, place: Place) -> list[Standing]:
        """The rules that may hide a difference in the list."""
        if self.ordered_entry(place) or self.user_annotates(place):
            return []
        return [standing for standing in self.on(place) if standing.live]

    def _for_hiding(self, place: Place) -> Allowance:
        on_list = [standing.rule for standing in self.permitting(place)]
        on_resource = [standing.rule for standing in self.standings if standing.live]
        return self._allowance(place, on_list, on_resource, reorder=any(rule.kind == "reorder" for rule in on_list))

    def _for_drawing(self, place: Place) -> Allowance:
        # Once the provider is fixed, an element that the catalog describes is really added or removed.
        on_list = [
            s.rule for s in self.on(place) if not (s.rule.built_in and s.rule.match and s.status is Status.OUTGROWN)
        ]
        return self._allowance(place, on_list, [standing.rule for standing in self.standings], reorder=True)

    def _allowance(self, place: Place, on_list: list[Rule], on_resource: list[Rule], *, reorder: bool) -> Allowance:
        within = [rule for rule in on_resource if steps_left(rule.pattern, place.rule_path) is not None]
        return Allowance(
            reorder=reorder,
            has_rule=bool(on_list),
            key=next((rule.key for rule in on_list if rule.key), ()),
            guards=self._guards(place),
            zero_is_null=any(rule.zero_is_null for rule in on_list),
            separator=next((rule.separator for rule in on_list if rule.separator), None),
            joined_fields=frozenset(rule.pattern[-1] for rule in within if rule.separator),
            dropped=_matchers(on_list, "dropped"),
            injected=_matchers(on_list, "injected"),
            computed=_is_computed(on_resource, place.path),
            empty_keys_may_go=any(rule.zero_is_null and _is_inside(rule, place) for rule in on_resource),
        )

    def _guards(self, place: Place) -> tuple[Guard, ...]:
        keyed = [standing for standing in self.on(place) if standing.rule.key]
        chosen = [Guard(s.rule.key) for s in keyed if s.live or not s.rule.built_in]
        # The catalog's key also protects a user's rule that has none, but not from elements that lack it.
        return tuple(chosen or [Guard(s.rule.key, even_if_empty=False) for s in keyed])


def _matchers(rules: list[Rule], kind: str) -> tuple[Matcher, ...]:
    return tuple(partial(element_matches, pattern) for rule in rules if rule.kind == kind for pattern in rule.match)


def _is_computed(rules: list[Rule], path: Path) -> bool:
    return any(names_path_or_parent(pattern, path) for rule in rules for pattern in rule.computed_patterns)


def _is_inside(rule: Rule, place: Place) -> bool:
    """Whether the rule's list would lie in a JSON string at this place."""
    beyond = steps_left(rule.pattern, place.path)
    return bool(beyond) or names_path(rule.pattern, place.rule_path)


class Coverages:
    """Shares one `Coverage` among all resources to which the same rules apply."""

    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules
        self._by_type: dict[str, tuple[list[Rule], list[Entry]]] = {}
        self._shared: dict[tuple[object, ...], Coverage] = {}

    def of(self, change: Change) -> Coverage:
        if change.type not in self._by_type:
            self._by_type[change.type] = self._rules.for_type(change.type)
        allow, ordered = self._by_type[change.type]
        rules = [rule for rule in allow if rule.address is None or glob_matches(rule.address, change.address)]
        key = (change.type, change.provider, *rules)
        if key not in self._shared:
            self._shared[key] = Coverage([self._rules.standing(rule, change.provider) for rule in rules], ordered)
        return self._shared[key]
