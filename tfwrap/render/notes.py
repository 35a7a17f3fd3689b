"""What tfwrap says about a resource, in words that every format shares."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tfwrap.align.tree import Diff, Edit, FoundList, Kind, ObjectDiff, SecretDiff, children
from tfwrap.errors import printable
from tfwrap.plan.values import Path
from tfwrap.render.style import Style, count, listing
from tfwrap.rules.findings import NO_RULE, Finding, Verdict
from tfwrap.rules.model import Entry
from tfwrap.rules.ruleset import Standing, Status
from tfwrap.rules.versions import parse_version


@dataclass(frozen=True)
class Note:
    text: str
    is_warning: bool = False

    def __str__(self) -> str:
        return printable(f"warning: {self.text}" if self.is_warning else self.text)

    def line(self, column: int, style: Style) -> str:
        return " " * column + (style.warning if self.is_warning else style.note)(f"# (tfwrap: {self})")


def notes_for(finding: Finding, sets: Collection[Path] = ()) -> list[Note]:
    """For a finding that stays in view. `sets` are collections known to have no order."""
    if finding.verdict is Verdict.CHANGED:
        return []
    headline, citations = _headline(finding, sets), _unique(_citations(finding))
    if finding.verdict is Verdict.MIXED and len(citations) == 1:
        headline, citations = f"{headline}; {citations[0]}", []
    warnings = [Note(text, is_warning=True) for text in _unique(_warnings(finding, sets))]
    notes = [Note(headline), *warnings, *map(Note, citations)]
    user_expects_hiding = any(not standing.rule.built_in or standing.live for standing in finding.coverage.standings)
    if finding.obstacle and user_expects_hiding and not warnings:
        notes.append(Note(f"not hidden: {finding.obstacle}"))
    elif finding.verdict is Verdict.REORDER and (finding.obstacle or "").startswith(NO_RULE) and not warnings:
        notes[0] = Note(f'{headline}; if that is harmless, run "tfwrap allow"')
    return notes


def list_names(lists: list[FoundList]) -> str:
    return listing(_unique(found.name for found in lists))


def _headline(finding: Finding, sets: Collection[Path]) -> str:
    if finding.verdict is Verdict.REORDER:
        where = "" if finding.change.type == "output" else f", in {list_names(finding.lists_needing_rules)}"
        return f"only order differs{where}"
    if finding.verdict is Verdict.KNOWN_BUG:
        return f"the differences in {list_names(finding.lists_needing_rules)} match a known bug"
    by_noise: dict[str, list[FoundList]] = {}
    for found in finding.noisy_lists:
        if found.diff.place.path not in sets or any(
            element.diff or element.known_bug for element in found.diff.elements
        ):
            by_noise.setdefault(_noise(found, sets), []).append(found)
    noise = "; ".join(f"{kind} in {list_names(lists)}" for kind, lists in by_noise.items())
    return f"{count(finding.diff.real if finding.diff else 0, 'real change')}; {noise}"


def _noise(found: FoundList, sets: Collection[Path]) -> str:
    if found.diff.known_bugs:
        return "a known bug"
    if found.diff.place.path not in sets:
        if found.diff.moved:
            return "order differs"
        if any(element.displaced for element in found.diff.elements):
            return "other elements only shift"
    return "untouched elements churn"


def _warnings(finding: Finding, sets: Collection[Path]) -> Iterator[str]:
    for found in finding.lists:
        place = found.diff.place
        if not found.diff.moved or place.path in sets:
            continue
        if any(place.path[: len(path)] == path[: len(place.path)] for path in finding.change.replace_paths):
            yield f"the new order of {found.name} forces replacement"
        if entry := finding.coverage.ordered_entry(place):
            yield f"order matters in {found.name}" + (f": {reason}" if (reason := cite(entry)) else "")
        elif found.diff.order_matters:
            yield f"order matters in {found.name}: {found.diff.order_matters}"


def _citations(finding: Finding) -> Iterator[str]:
    for found in finding.noisy_lists:
        for standing in finding.coverage.on(found.diff.place):
            rule = standing.rule
            describes_it = bool(rule.match) == bool(found.diff.known_bugs)
            if rule.built_in and describes_it and standing.status is not Status.OUTGROWN:
                yield f"known issue: {explain(standing)}"
            elif not rule.built_in and describes_it and finding.verdict is not Verdict.MIXED and cite(rule):
                yield f"your rule says: {explain(standing)}"


def cite(entry: Entry) -> str:
    return ", see ".join(filter(None, [entry.reason.strip().removesuffix("."), entry.link]))


def explain(standing: Standing) -> str:
    """A rule's reason and link, and the version to upgrade to."""
    fixed_in, locked = standing.rule.fixed_in, standing.locked
    if not fixed_in or (locked and parse_version(locked) >= parse_version(fixed_in)):
        return cite(standing.rule)
    fix = f"upgrade the provider from {locked} to {fixed_in} for the fix" if locked else f"fixed in provider {fixed_in}"
    return " ".join(filter(None, [cite(standing.rule), f"({fix})"]))


def computed_line(finding: Finding, column: int, style: Style) -> list[str]:
    """The one line that stands for all excused unknowns."""
    names = sorted(set(_computed_names(finding.diff))) if finding.diff else []
    return [style.comment(column, printable(f"computed, known after apply: {', '.join(names)}"))] if names else []


def _computed_names(diff: Diff) -> Iterator[str]:
    if isinstance(diff, ObjectDiff):
        yield from (
            name for name, field in diff.fields.items() if isinstance(field, Edit) and field.kind is Kind.COMPUTED
        )
    if not isinstance(diff, SecretDiff):
        for child in children(diff):
            yield from _computed_names(child)


def _unique(texts: Iterator[str]) -> list[str]:
    return list(dict.fromkeys(texts))
