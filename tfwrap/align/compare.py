"""Building the aligned difference between the two sides of a change."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field

from tfwrap.align.explaining import explaining_place, is_named
from tfwrap.align.lists import lay_out, noise_in
from tfwrap.align.pairing import key_at, pair_elements
from tfwrap.align.sequence import moved_pairs
from tfwrap.align.strings import changes_shape, is_comma_reorder, is_line_reorder, lines_churn
from tfwrap.align.tree import (
    Diff,
    DocumentDiff,
    Edit,
    Element,
    Kind,
    ListDiff,
    Marking,
    ObjectDiff,
    SecretDiff,
    find_lists,
    nodes,
)
from tfwrap.plan.values import Document, Origin, Path, Secret, Unknown, Value, is_marked, is_zero, unwrap
from tfwrap.proof.compare import prove
from tfwrap.proof.excuses import Difference, Excuse, NoValue, Scope, Side
from tfwrap.proof.kinds import computed, empty, injected, nulls, spelling, value
from tfwrap.proof.kinds.formatting import in_document
from tfwrap.proof.kinds.joined import separator_at
from tfwrap.proof.kinds.read_only import without_stale_values
from tfwrap.proof.kinds.reorder import in_moving_list
from tfwrap.proof.order import order_dependence
from tfwrap.proof.place import Place, root_place
from tfwrap.rules.ruleset import is_trustworthy
from tfwrap.rules.selection import Selection

Fields = dict[str, Value]


@dataclass
class Aligner:
    """Aligns one change. Afterwards, `explained` holds each known bug that it found, and `folded` those not drawn."""

    selection: Selection
    inputs_known: Callable[[], bool]  # whether no unknown value can come from upstream
    sets: Callable[[], Set[Path]]  # the collections that Terraform's text shows to have no order
    trusts_read_only: bool = True
    folds: bool = False  # whether known bugs give way to a real change beside them
    renews: bool = False  # whether all that the provider computes for a new object gives way too
    explained: dict[tuple[Place, str], Excuse] = field(default_factory=dict)
    folded: dict[Path, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._live = root_place(self.selection.live)
        self._knows_bugs = any(item.rule.kind != "reorder" for item in self.selection.checked)

    def align(self, before: Fields, after: Fields, scope: Scope) -> ObjectDiff:
        return self._objects(before, after, explaining_place(self.selection), scope)

    def _compare(self, before: Side, after: Side, place: Place, scope: Scope) -> Diff | None:
        """None if the values are identical, but for masks that are no marks."""
        if before == after:
            return None
        if isinstance(before, Secret) or isinstance(after, Secret):
            if isinstance(after, Secret) and isinstance(after.value, str) and (never_read := place.of_kind("dropped")):
                # It cannot be told from a rotation, so it gets a note and stays a real change.
                self.explained[place, "dropped"] = Difference(before, after, place, scope).excuse("dropped", never_read)
            return self._secrets(before, after, place, scope)
        difference = Difference(before, after, place, scope)
        if self._knows_bugs and (edit := self._known_bug(difference)):
            return edit
        if isinstance(before, NoValue) or isinstance(after, (NoValue, Unknown)) or after is None:
            return self._vanishing(difference)
        if isinstance(before, dict) and isinstance(after, dict):
            diff = self._objects(before, after, place, scope)
            return diff if diff.fields else None
        if isinstance(before, list) and isinstance(after, list):
            return self._lists(before, after, place, scope)
        if isinstance(before, (str, Document)) and isinstance(after, (str, Document)):
            return self._strings(before, after, place, scope)
        return Edit(before, after, Kind.CHANGED, 1)

    def _objects(self, before: Fields, after: Fields, place: Place, scope: Scope) -> ObjectDiff:
        fields: dict[str, Diff] = {}
        real, noisy = 0, False
        for name in before if before.keys() == after.keys() else before | after:
            old, new = before.get(name, NoValue.ABSENT), after.get(name, NoValue.ABSENT)
            if old == new:
                continue
            if type(old) is int and type(new) is int and not self._knows_bugs:  # spared the calls below
                fields[name] = Edit(old, new, Kind.CHANGED, 1)
                real += 1
            elif diff := self._compare(old, new, place.field(name), scope):
                fields[name] = diff
                real += diff.real
                noisy |= diff.noisy
        return ObjectDiff(before, after, fields, real, noisy)

    def _known_bug(self, difference: Difference) -> Edit | None:
        for kind in (empty, value, injected):
            if excuses := kind.excuse(difference, prove):
                return self._explain(difference, excuses[0])
        return None

    def _explain(self, difference: Difference, excuse: Excuse) -> Edit:
        self.explained[excuse.place, excuse.kind] = excuse
        before, after = (None if isinstance(side, NoValue) else side for side in difference[:2])
        return Edit(before, after, Kind.FOLDED if self._fold(excuse) else Kind.KNOWN_BUG, 0)

    def _fold(self, excuse: Excuse) -> bool:
        """Fold the known bug, unless its rules have lapsed or are catalog entries that could fit a real edit."""
        current = (rule for rule in excuse.rules if not self.selection.by_rule[rule].lapsed)
        if folds := self.folds and any(map(is_trustworthy, current)):
            self.folded[excuse.shown_path] = None
        return folds

    def _vanishing(self, difference: Difference) -> Edit:
        """A key that comes or goes, or a value that turns null or unknown."""
        before, after, place, scope = difference
        old, new = (None if isinstance(side, NoValue) else side for side in (before, after))
        if isinstance(after, Unknown) and (excuses := computed.excuse(difference, prove)):
            if after.origin is Origin.INDEX:
                return Edit(old, new, Kind.STALE, 0)
            if after.origin is Origin.PROVIDER or self.inputs_known():
                if excuses[0].stands_alone:
                    self.explained[place, "computed"] = excuses[0]
                return Edit(old, new, Kind.COMPUTED, 0)
        if self.renews and after == Unknown(Origin.PROVIDER):
            return Edit(old, new, Kind.COMPUTED, 0)
        if nulls.excuse(difference, prove):
            return Edit(old, new, Kind.EMPTIED, 0)
        if NoValue.ABSENT in (before, after):
            return Edit(old, new, Kind.REMOVED if after is NoValue.ABSENT else Kind.ADDED, 1)
        zeroed = new is None and is_zero(old) and scope.lists_around and not (scope.exact_nulls or place.is_element)
        return Edit(old, new, Kind.ZEROED if zeroed else Kind.CHANGED, 1)

    def _secrets(self, before: Side, after: Side, place: Place, scope: Scope) -> Diff | None:
        old, new = (None if isinstance(side, NoValue) else side for side in (before, after))
        marking = Marking.STAYS
        if scope.compare_marks and is_marked(old) != is_marked(new):
            marking = Marking.GAINED if is_marked(new) else Marking.LOST
        inside = scope._replace(secret_at=place.path if scope.secret_at is None else scope.secret_at)
        bare = [side.value if isinstance(side, Secret) else side for side in (before, after)]
        inner = self._compare(bare[0], bare[1], place, inside)
        if marking is Marking.STAYS and inner is None:
            return None
        masked = [
            side if unwrap(side) is None or isinstance(side, Secret) else Secret(side, False) for side in (old, new)
        ]
        if isinstance(inner, Edit) and marking is Marking.STAYS and not inner.real:
            return Edit(masked[0], masked[1], inner.kind, 0)
        if isinstance(inner, Edit) and None in (inner.before, inner.after):
            kind = inner.kind if inner.kind in (Kind.ADDED, Kind.REMOVED) else Kind.CHANGED
            return Edit(
                None if inner.before is None else masked[0], None if inner.after is None else masked[1], kind, 1
            )
        changes = bool(inner and inner.real)
        reordered = inner is not None and any(found.diff.moved for found in find_lists(inner))
        real = int(changes or marking is not Marking.STAYS)
        return SecretDiff(place.path, old, new, inner, marking, changes, reordered, real, bool(inner and inner.noisy))

    def _strings(self, before: str | Document, after: str | Document, place: Place, scope: Scope) -> Diff | None:
        if self._knows_bugs and (spelt := self._spellings(Difference(before, after, place, scope))):
            return spelt
        if isinstance(before, Document) and isinstance(after, Document):
            return self._documents(before, after, place, scope)
        if isinstance(before, str) and isinstance(after, str):
            guessed = "," if not is_named(place) and is_comma_reorder(before, after) else None
            if separator := separator_at(place) or guessed:
                return self._lists([*before.split(separator)], [*after.split(separator)], place, scope, separator)
            if is_line_reorder(before, after) and (contents := spelling.read_contents(before, after, ("yaml",))):
                inner = self._compare(contents.before, contents.after, place, scope._replace(exact_nulls=True))
                if inner and inner.noisy and not inner.real:
                    return DocumentDiff(inner, 0, True, "yaml")
        return Edit(before, after, Kind.CHANGED, 1)

    def _documents(self, before: Document, after: Document, place: Place, scope: Scope) -> DocumentDiff | None:
        if before.text == after.text and not scope.compare_marks:
            return None
        inside = in_document(scope, place, before.value)
        inner = self._compare(before.value, after.value, place, inside)
        if inner and (inner.real or inner.noisy or self.explained):
            return DocumentDiff(inner, inner.real, inner.noisy)
        if before.text == after.text:
            return None
        # With nothing moving in it or around it, only a live rule lets a string be written anew.
        if scope.lists_around or prove(before, after, self._live.at(place.steps), scope) is not None:
            return DocumentDiff(inner, 0, False)
        inner = self._compare(before.value, after.value, place, inside._replace(empty_keys_may_go=()))
        return DocumentDiff(inner, inner.real if inner else 1, False)

    def _spellings(self, difference: Difference) -> Diff | None:
        """What is left of two strings once a `spelling` rule's forms are applied; None if no form helps."""
        before, after, place, scope = difference
        for rule in spelling.rules_at(place):
            old, new = (
                spelling.normal_text(side.text if isinstance(side, Document) else str(side), rule)
                for side in (before, after)
            )
            excuse = difference.excuse("spelling", (rule,))
            contents = None if old == new else spelling.read_contents(old, new, rule.form)
            if old != new and not contents:
                continue
            inside = contents and spelling.in_contents(scope, place, contents)
            inner = contents and inside and self._compare(contents.before, contents.after, place, inside)
            if contents and inner and contents.form == "iam-policy" and self._only_order(difference, inner):
                return None
            if not contents or not inner or (contents.form == "iam-policy" and not inner.real):
                return self._explain(difference, excuse)
            if contents.form == "yaml":
                respelt = not inner.real or lines_churn(old, new, inner)
            elif isinstance(before, Document) and isinstance(after, Document) and contents.form == "iam-policy":
                plain = self._documents(before, after, place, scope)
                respelt = plain is not None and (plain.noisy or plain.real > inner.real or changes_shape(plain))
            else:
                respelt = False
            if respelt:
                self.explained[place, "spelling"] = excuse
            return DocumentDiff(inner, inner.real, inner.noisy or respelt, contents.form)
        return None

    def _only_order(self, difference: Difference, respelt: Diff) -> bool:
        """Whether a policy's lists move and nothing is spelt anew, which is drawn as any reorder is."""
        before, after, place, scope = difference
        if respelt.real or not isinstance(before, Document) or not isinstance(after, Document):
            return False
        plain = self._documents(before, after, place, scope)
        return plain is not None and plain.noisy and not plain.real

    def _lists(
        self, before: list[Value], planned: list[Value], place: Place, scope: Scope, separator: str | None = None
    ) -> ListDiff | None:
        live = self._live.at(place.steps)
        after = without_stale_values(before, planned, place) if self.trusts_read_only else planned
        moving = in_moving_list(scope, place, before, after)
        pairs = pair_elements(before, after, place, moving)
        is_set = bool(scope.order_is_free and not live.ordered) or self._is_set(before, planned, place, scope)
        moved = moved_pairs(pairs) if len(pairs) > 1 and not is_set else set()
        elements = lay_out(len(before), len(after), pairs, moved)
        if any(element.old != element.new for element in elements):
            self._compare_elements(elements, before, after, planned, place, moving)
        else:
            self._compare_in_place(elements, before, planned, place, scope, live)
            if not any(element.diff for element in elements):
                return None

        order_matters = None
        if moved:
            order_matters = "" if live.ordered else order_dependence(before, after, pairs, live)
        reprints = is_set and not scope.order_is_free and is_named(place)
        noise = noise_in(elements, before, is_set=is_set, reprints=reprints)
        unexplained = sum(None in (element.old, element.new) and not element.known_bug for element in elements)
        diffs = [element.diff for element in elements if element.diff]
        return ListDiff(
            steps=place.steps,
            before=before,
            after=planned,
            elements=elements,
            key=key_at(place),
            separator=separator,
            is_set=is_set,
            moved=len(moved),
            known_bugs=sum(element.known_bug for element in elements),
            order_matters=order_matters,
            noise=noise,
            real=unexplained + sum(diff.real for diff in diffs),
            noisy=noise is not None or any(diff.noisy for diff in diffs),
        )

    def _is_set(self, before: list[Value], after: list[Value], place: Place, scope: Scope) -> bool:
        objects = all(isinstance(unwrap(element), dict) for element in (*before, *after))
        return objects and not (scope.exact_nulls or place.is_element) and place.path in self.sets()

    def _compare_elements(
        self,
        elements: list[Element],
        before: list[Value],
        after: list[Value],
        planned: list[Value],
        place: Place,
        scope: Scope,
    ) -> None:
        """`after` is `planned` without the read-only values that stayed at their index."""
        inner = place.element
        for element in elements:
            old, new = element.old, element.new
            if old is not None and new is not None:
                element.diff = self._compare(before[old], (planned if old == new else after)[new], inner, scope)
            elif self._knows_bugs:
                kind, lone = ("dropped", planned[new or 0]) if old is None else ("injected", before[old])
                if rules := injected.rules_matching(kind, place, lone):
                    excuse = self.explained[place, kind] = Difference(before, after, place, scope).excuse(kind, rules)
                    element.known_bug, element.folded = True, self._fold(excuse)

    def _compare_in_place(
        self, elements: list[Element], before: list[Value], after: list[Value], place: Place, scope: Scope, live: Place
    ) -> None:
        """An edit to one element makes legacy providers null the others' fields. Otherwise that takes a live rule."""
        if len(elements) > 1:
            stirred = scope._replace(lists_around=scope.lists_around + place.list_rules)
            self._compare_elements(elements, before, after, after, place, stirred)
            diffs = [element.diff for element in elements if element.diff]
            if scope.lists_around or any(diff.real for diff in diffs) or not any(map(_holds_free_null, diffs)):
                return
        resting = scope._replace(lists_around=scope.lists_around + live.list_rules)
        self._compare_elements(elements, before, after, after, place, resting)


def _holds_free_null(diff: Diff) -> bool:
    return any(
        node.kind is Kind.EMPTIED if isinstance(node, Edit) else isinstance(node, DocumentDiff) and not node.noisy
        for node in nodes(diff)
    )
