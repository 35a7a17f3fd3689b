"""From drafts to `[[allow]]` tables, and what the user must vouch for in each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tfwrap.align.likeness import name_rank
from tfwrap.allow.drafts import Draft
from tfwrap.allow.model import Doubt, Table
from tfwrap.plan.values import Secret, Value, content
from tfwrap.proof.kinds.joined import separator_at
from tfwrap.proof.place import Place
from tfwrap.rules.kinds import FORMS, KINDS, LIST_KINDS, Form, Kind
from tfwrap.rules.model import Rule
from tfwrap.rules.paths import read_path, write_path


@dataclass
class Candidate:
    """All drafts for one rule. Its table names no resource yet, so resources with the same noise have equal ones."""

    place: Place
    kind: str
    table: Table
    sides: list[list[Value]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return write_path(self.place.path)

    @property
    def adds_to_live_rules(self) -> bool:
        if self.kind == "spelling":
            return not any(rule.form == (self.table["form"],) for rule in self.place.of_kind("spelling"))
        if self.kind != "reorder" or self.place.ordered or not self.place.of_kind("reorder"):
            return True
        extras = self.table.keys() - {"attribute", "key", "separator"}
        return bool(extras) or self.table.get("separator") not in (None, separator_at(self.place))


def merge(drafts: Iterable[Draft], guide: Place, *, is_output: bool) -> list[Candidate]:
    """`guide` is the resource under all rules, whose keys are taken over."""
    merged: dict[object, Candidate] = {}
    for place, kind, keys, sides in drafts:
        identity = place, kind, repr(keys) if kind in ("value", "spelling") else None
        if identity not in merged:
            steps = place.steps[is_output:]  # An output's value stands under its name.
            table = ({"attribute": write_path(steps)} if steps else {}) | ({} if kind == "reorder" else {"kind": kind})
            merged[identity] = Candidate(place, kind, table)
        candidate = merged[identity]
        candidate.sides += sides
        for name, stated in keys.items():
            is_set = name in ("match", "read_only")
            candidate.table[name] = [*candidate.table.get(name, ()), *stated] if is_set else stated
    for candidate in merged.values():
        _finish(candidate, guide.at(candidate.place.steps))
    return list(merged.values())


def _finish(candidate: Candidate, guide: Place) -> None:
    table = candidate.table
    for name in table.keys() & {"match", "read_only"}:
        table[name] = list({repr(item): item for item in table[name]}.values())
    stale = {read_path(path)[-1] for path in table.get("read_only", ())}
    if "read_only" in table:
        trusted = {path for rule in candidate.place.live.allow for path in rule.read_only}
        if trusted.issuperset(table["read_only"]):
            del table["read_only"]
    if candidate.kind == "reorder" and candidate.sides:
        key = next((rule.key for rule in guide.rules if rule.key), None) or _infer_key(candidate.sides, stale)
        if key:
            candidate.table = {name: table[name] for name in table.keys() & {"attribute"}} | {"key": list(key)} | table


def _infer_key(sides: list[list[Value]], stale: set[str | None]) -> tuple[str, ...]:
    """A string field that every element has: its name, or else one that tells all elements apart."""
    rows = [[fields for element in side if isinstance(fields := content(element), dict)] for side in sides]
    if list(map(len, rows)) != list(map(len, sides)):
        return ()
    names = [name for name in rows[0][0] if name not in stale and name and name == name.strip()]
    if any(isinstance(element, Secret) for side in sides for element in side):  # Its field names are secret too.
        names = [name for name in names if name == "name"]
    for name in sorted(names, key=lambda name: (name_rank(name), name)):
        columns = [[row.get(name) for row in side] for side in rows]
        filled = all(isinstance(value, str) and value for column in columns for value in column)
        if filled and (name == "name" or all(len(set(column)) == len(column) for column in columns)):
            return (name,)
    return ()


def doubts_of(candidate: Candidate, known: list[Rule]) -> Iterator[Doubt]:
    """`known` are the rules and catalog entries for the same place, live or not."""
    name, kind, table = candidate.name, candidate.kind, candidate.table
    if kind != "reorder":
        forms = [table["form"]] if isinstance(table.get("form"), str) else table.get("form", [])
        rows: list[Form | Kind] = [FORMS[form] for form in forms] or [KINDS[kind]]
        claim, also = " and ".join(row.claim.format(name) for row in rows), ", or ".join(row.also_hides for row in rows)
        also += ", and false, 0 or a block of only such values" * (kind == "empty" and "zero_is_null" in table)
        yield Doubt(name, f"only you can tell that {claim}. The rule would also hide {also}", kind)
    if kind not in LIST_KINDS:
        return
    if entry := candidate.place.ordered:
        yield Doubt(name, f"the catalog says that order matters in {name}: {entry.reason.rstrip('.')}")
    if "separator" in table and not any(rule.separator for rule in known):
        yield Doubt(name, f"{name} is one string, and only you can tell that it holds a list")
    if "zero_is_null" in table and not any(rule.zero_is_null for rule in known) and _stores_nulls(candidate.sides[::2]):
        yield Doubt(name, f"a false, 0 or empty value becomes null in {name}, and this provider tells them apart")


def _stores_nulls(old_lists: list[list[Value]]) -> bool:
    """The legacy SDK fills the elements that it reads with zero values, so a null there shows a newer provider."""
    elements = (content(element) for side in old_lists for element in side)
    values = (value for element in elements if isinstance(element, dict) for value in element.values())
    return not old_lists or any(content(value) is None for value in values)
