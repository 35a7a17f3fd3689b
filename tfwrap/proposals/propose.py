"""The narrowest rules that hide one resource's noise.

The resource is judged under rules that excuse all that any rule could. What those had to excuse
becomes the proposal, which must then hide the resource under the ordinary verdict.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tfwrap.align.likeness import name_rank
from tfwrap.align.tree import Diff, DocumentDiff, Edit, FoundList, Kind, ListDiff, ObjectDiff, SecretDiff, children
from tfwrap.judge.findings import Finding
from tfwrap.judge.judgement import Judgement
from tfwrap.plan.model import Plan
from tfwrap.plan.values import Path, Secret, Value, content, walk
from tfwrap.proof.kinds.injected import match_text
from tfwrap.proof.obstacles import fixed_obstacle
from tfwrap.proof.place import root_place
from tfwrap.proposals.model import Doubt, Proposal, Table
from tfwrap.proposals.trial import RefusalError, Trial, real_change_in, rule_path
from tfwrap.render.notes import obstacle_text
from tfwrap.render.style import listing
from tfwrap.report.model import Verdict
from tfwrap.rules.globs import literal_glob
from tfwrap.rules.paths import names_place_or_parent
from tfwrap.rules.ruleset import RuleSet

SEPARATORS = (", ", ",", ";", "\n", " ")


def propose_all(judgement: Judgement, *, with_values: bool) -> list[Proposal]:
    """For each noisy resource in view. Rules that quote dropped or injected elements need `with_values`."""
    proposals = []
    for finding in map(judgement.findings.__getitem__, judgement.plan.changes):
        if (
            finding.diff
            and not finding.excuses
            and (finding.verdict is not Verdict.CHANGED or _could_be_noise(finding))
        ):
            proposal = propose(
                judgement.plan, finding, judgement.rules, _known_bug_kind(finding), with_values=with_values
            )
            if finding.verdict is not Verdict.CHANGED or not proposal.refusal:
                proposals.append(proposal)
    return proposals


def propose(plan: Plan, finding: Finding, rules: RuleSet, kind: str | None, *, with_values: bool) -> Proposal:
    """`kind` is "dropped" or "injected" if added or removed elements are meant to be hidden."""
    change = finding.change
    proposal = Proposal(change.address, change.type, change.provider, list_names(finding.noisy_lists))
    try:
        if not finding.diff:
            raise RefusalError(f"only an update can be hidden, and this is a {change.action}")
        if obstacle := fixed_obstacle(plan, change):
            raise RefusalError(obstacle_text(obstacle))
        if kind and not with_values:
            raise RefusalError(f"a rule for {kind} elements quotes them, so it needs --plan FILE")
        _Proposer(Trial(plan, finding, rules), finding, kind, proposal).run()
    except RefusalError as refusal:
        return replace(proposal, tables=[], doubts=[], unchecked=[], refusal=str(refusal))
    return proposal


class _Proposer:
    def __init__(self, trial: Trial, finding: Finding, kind: str | None, proposal: Proposal) -> None:
        self._trial = trial
        self._finding = finding
        self._kind = kind
        self._proposal = proposal

    def run(self) -> None:
        unknown = self._trial.unknown_paths()
        separators = dict(_joined_lists(self._finding.diff))
        probe = self._trial.probe(unknown, separators)
        lists = [found for found in probe.lists if found.diff.moved or self._described(found.diff)]
        if not lists or (probe.diff and probe.diff.real and not self._kind):
            raise RefusalError(real_change_in(probe) or "no list in it is reordered")
        self._proposal.noise = list_names(lists)
        by_path: dict[Path, list[FoundList]] = {}
        for found in lists:
            self._check(found)
            by_path.setdefault(rule_path(found.diff.steps), []).append(found)
        tables = [self._table(path, same_path) for path, same_path in by_path.items()]
        self._add_computed(tables, unknown)
        self._proposal.tables = self._trial.narrowest(tables)
        for table in self._proposal.tables:
            self._proposal.doubts += self._doubts(table, by_path)

    def _described(self, diff: ListDiff) -> list[Value]:
        """The elements that a rule of the asked kind would have to name."""
        if self._kind == "dropped":
            return [diff.after[e.new] for e in diff.elements if e.old is None and e.new is not None]
        if self._kind == "injected":
            return [diff.before[e.old] for e in diff.elements if e.new is None and e.old is not None]
        return []

    def _check(self, found: FoundList) -> None:
        place = self._finding.place_of(found)
        if found.shown_path != place.path:
            raise RefusalError(
                f"the list lies inside the sensitive value {found.name}, and a rule would reveal its path"
            )
        quoted = (item for element in self._described(found.diff) for item in walk(element))
        if any(found.sensitive or isinstance(item, Secret) for item in quoted):
            raise RefusalError(f"the elements of {found.name} are sensitive, and a rule would quote them")
        entry = place.ordered
        if entry and not entry.built_in:
            raise RefusalError(
                f"[[ordered]] rule {entry.number} in {entry.source} says that order matters in {found.name}"
            )
        for checked in self._finding.rules_on(found):
            rule = checked.rule
            if not rule.built_in and not checked.live and (rule.action == "annotate" or not place.list_rules):
                state = checked.remark if rule.action == "suppress" else "says to annotate it"
                raise RefusalError(f"[[allow]] rule {rule.number} in {rule.source} names {found.name} and {state}")

    def _table(self, path: Path, lists: list[FoundList]) -> Table:
        first = lists[0].diff
        table: Table = {"attribute": ".".join(path)}
        if described := [element for found in lists for element in self._described(found.diff)]:
            patterns = [_exact_pattern(element) for element in described]
            table |= {"kind": self._kind, "match": [p for i, p in enumerate(patterns) if p not in patterns[:i]]}
        elif not lists[0].sensitive and (key := first.key or _infer_key([found.diff for found in lists])):
            table["key"] = list(key)
        if first.separator:
            table["separator"] = first.separator
        return table | {"zero_is_null": True}

    def _add_computed(self, tables: list[Table], unknown: list[Path]) -> None:
        for path in unknown:
            if not root_place(self._finding.selection.live).at(path).computing_rules:
                dotted = ".".join(path)
                owners = [table for table in tables if dotted.startswith(table["attribute"] + ".")]
                (owners[-1] if owners else tables[0]).setdefault("computed", []).append(dotted)
                catalog = (s.rule for s in self._finding.selection.checked if s.rule.built_in)
                if not any(names_place_or_parent(known, path) for rule in catalog for known in rule.computed_patterns):
                    self._proposal.unchecked.append(dotted)

    def _doubts(self, table: Table, by_path: dict[Path, list[FoundList]]) -> Iterator[Doubt]:
        name = table["attribute"]
        lists = next(lists for path, lists in by_path.items() if ".".join(path) == name)
        known = [checked.rule for checked in self._finding.rules_on(lists[0])]
        if "kind" in table:
            verb = "the provider loses" if self._kind == "dropped" else "the service adds"
            yield Doubt(name, f"only you can tell that {verb} these elements of {name}, and that nobody changed them")
        if entry := self._finding.place_of(lists[0]).ordered:
            yield Doubt(name, f"the catalog says that order matters in {name}: {entry.reason}")
        if "separator" in table and not any(rule.separator for rule in known):
            yield Doubt(name, f"{name} is one string, and only you can tell that it holds a list")
        legacy = any(rule.zero_is_null for rule in known) or not any(_stores_nulls(found.diff) for found in lists)
        if table.get("zero_is_null") and not legacy:
            yield Doubt(name, f"a false, 0 or empty value becomes null in {name}, and this provider tells them apart")


def list_names(lists: list[FoundList]) -> str:
    return listing(list(dict.fromkeys(found.name for found in lists)))


def _could_be_noise(finding: Finding) -> bool:
    """Whether excused unknowns or a separator might reveal a reorder."""
    if finding.change.action != "update":
        return False
    return (finding.change.has_unknowns and bool(finding.lists)) or any(_joined_lists(finding.diff))


def _known_bug_kind(finding: Finding) -> str | None:
    elements = (element for found in finding.lists for element in found.diff.elements if element.known_bug)
    return next(("dropped" if element.old is None else "injected" for element in elements), None)


def guess_kind(finding: Finding) -> str | None:
    """For a resource that the user names: whether it only gains elements, or only loses some."""
    gains = {
        element.old is None
        for found in finding.lists
        for element in found.diff.elements
        if None in (element.old, element.new)
    }
    return _known_bug_kind(finding) or (("dropped" if True in gains else "injected") if len(gains) == 1 else None)


def _joined_lists(diff: Diff | None, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Strings that become another order of the same parts, with the separator of each."""
    if isinstance(diff, Edit):
        if diff.kind is Kind.CHANGED and isinstance(diff.before, str) and isinstance(diff.after, str):
            before, after = diff.before, diff.after
            found = [
                s
                for s in SEPARATORS
                if len(before) == len(after) and Counter(before.split(s)) == Counter(after.split(s))
            ]
            yield from ((path, separator) for separator in found[:1])
    elif isinstance(diff, ObjectDiff):
        for name, field in diff.fields.items():
            yield from _joined_lists(field, (*path, name))
    elif isinstance(diff, ListDiff) and diff.separator:
        yield path, diff.separator
    elif isinstance(diff, (ListDiff, DocumentDiff)) or (isinstance(diff, SecretDiff) and isinstance(diff.inner, Edit)):
        for child in children(diff):
            yield from _joined_lists(child, path)


def _infer_key(lists: list[ListDiff]) -> tuple[str, ...]:
    """A string field that every element has: its name, or else one that tells all elements apart."""
    sides = [[content(element) for element in side] for diff in lists for side in (diff.before, diff.after)]
    rows = [[element for element in side if isinstance(element, dict)] for side in sides]
    if list(map(len, rows)) != list(map(len, sides)):
        return ()
    for name in sorted(rows[0][0], key=lambda name: (name_rank(name), name)):
        columns = [[row.get(name) for row in side] for side in rows]
        filled = all(isinstance(value, str) and value for column in columns for value in column)
        if filled and (name == "name" or all(len(set(column)) == len(column) for column in columns)):
            return (name,)
    return ()


def _stores_nulls(diff: ListDiff) -> bool:
    """The legacy SDK fills the elements that it reads with zero values, so a null there shows a newer provider."""
    elements = [content(element) for element in diff.before]
    return any(
        content(value) is None for element in elements if isinstance(element, dict) for value in element.values()
    )


def _exact_pattern(element: Value) -> str | dict[str, str]:
    if isinstance(element, dict):
        return {name: literal_glob(match_text(value)) for name, value in element.items()}
    return literal_glob(match_text(element))
