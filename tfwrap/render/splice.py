"""Redrawing the noisy lists inside Terraform's text, and keeping every other byte.

The diff and the text are walked together. Where the text has a shape that the walk does not
expect, the list is redrawn whole; where no entry is found, Terraform's lines stay.
"""

from dataclasses import dataclass, field, replace

from tfwrap.align.tree import (
    Diff,
    DocumentDiff,
    Edit,
    Element,
    Kind,
    ListDiff,
    ObjectDiff,
    SecretDiff,
    nodes,
    only_empties,
)
from tfwrap.plan.values import Path, Secret, is_marked, walk
from tfwrap.plantext.entries import TextEntry
from tfwrap.render.changes import ChangePainter, Layout
from tfwrap.render.style import Style
from tfwrap.render.syntax import Syntax
from tfwrap.rules.findings import Finding

FORCES_REPLACEMENT = "# forces replacement"


@dataclass(frozen=True, slots=True)
class Patch:
    """Lines that stand for Terraform's from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]


@dataclass
class Splice:
    patches: list[Patch] = field(default_factory=list)
    folds: list[Patch] = field(default_factory=list)  # these take out the excused unknowns
    sets: set[Path] = field(default_factory=set)  # the collections that the text shows to be sets


def splice(finding: Finding, entries: list[TextEntry], style: Style) -> Splice:
    splicer = _Splicer(finding, entries, style)
    if finding.diff:
        splicer.in_object(finding.diff, entries)
    return splicer.result


class _Splicer:
    def __init__(self, finding: Finding, entries: list[TextEntry], style: Style) -> None:
        self.result = Splice()
        self._finding = finding
        self._style = style
        self._syntax = Syntax.of(entries)
        self._painter = ChangePainter(style, self._syntax)

    def in_object(self, diff: ObjectDiff, entries: list[TextEntry]) -> None:
        by_name: dict[str | None, list[TextEntry]] = {}
        for entry in entries:
            by_name.setdefault(entry.name, []).append(entry)
        for name, inner in diff.fields.items():
            if run := by_name.get(name):
                self._in_run(inner, run)

    def _in_run(self, diff: Diff, run: list[TextEntry]) -> None:
        """`run` is one attribute, one element, or all blocks of one name."""
        first = run[0]
        if isinstance(diff, Edit):
            if diff.kind is Kind.COMPUTED and not _mentions(run, FORCES_REPLACEMENT):
                self.result.folds.append(Patch(first.start - _blank_above(first), run[-1].end, []))
        elif isinstance(diff, SecretDiff):
            if diff.noisy and _prints_masked_value(diff):
                self._redraw(diff, run)
        elif isinstance(diff, ListDiff):
            self._in_list(diff, run)
        elif len(run) == 1 and first.symbol == "~" and (children := first.children):
            if isinstance(diff, ObjectDiff):
                self.in_object(diff, children)
            elif isinstance(diff, DocumentDiff) and diff.inner and len(children) == 1:
                self._in_run(diff.inner, children)

    def _in_list(self, diff: ListDiff, run: list[TextEntry]) -> None:
        printed = run if run[0].is_block else run[0].children
        changed = [entry for entry in printed if entry.symbol != " "]
        differing = [element for element in diff.elements if _symbol(element) != " "]
        is_set = _is_set(diff, printed)
        if is_set:
            self.result.sets.add(diff.place.path)
            needless = any(
                element.diff and (element.diff.noisy or only_empties(element.diff)) for element in diff.elements
            )
        else:
            # Blocks are printed index by index, so even the right symbols can stand on the wrong ones.
            misplaced = diff.moved or (run[0].is_block and any(element.displaced for element in diff.elements))
            aligned = not misplaced and [entry.symbol for entry in changed] == list(map(_symbol, differing))
            if aligned and not any(element.displaced and element.diff for element in differing):
                for element, entry in zip(differing, changed, strict=True):
                    if element.diff:
                        self._in_run(element.diff, [entry])
                return
            needless = diff.noisy and (bool(misplaced) or _misleads(diff, changed))
        if needless and self._must_stay(diff, run, is_set) and not _prints_masked_value(diff):
            self._spell_out_edits(diff, run, is_set)
        elif needless:
            self._redraw(diff, run, is_set)

    def _spell_out_edits(self, diff: ListDiff, run: list[TextEntry], is_set: bool) -> None:
        """Terraform's lines do not show a value that stayed at its index while its element moved."""
        edited = [element for element in diff.elements if element.edited and element.displaced]
        if edited and not is_set and not _masks_more_than_json(diff, run):
            first, painter = run[0], ChangePainter(Style(coloured=False), self._syntax)
            drawn = painter.elements(2, replace(diff, elements=edited), Layout(first.name if first.is_block else None))
            lines = ["(tfwrap: element by element, the lines above make these edits)", *drawn]
            commented = [" " * first.column + self._style.note(f"# {line}".rstrip()) for line in lines]
            self.result.patches.append(Patch(run[-1].end, run[-1].end, commented))

    def _must_stay(self, diff: ListDiff, run: list[TextEntry], is_set: bool) -> bool:
        ordered = self._finding.order_matters_in(diff)
        return bool(ordered and diff.moved and not is_set) or _mentions(run, FORCES_REPLACEMENT)

    def _redraw(self, diff: Diff, run: list[TextEntry], is_set: bool = False) -> None:
        first = run[0]
        if _masks_more_than_json(diff, run):
            return
        if first.is_block and isinstance(diff, ListDiff):
            lines = self._painter.elements(first.column, diff, Layout(first.name, is_set, counts_unchanged=False))
        else:
            label = f"{first.name} " if first.is_block else first.label
            end = "," if first.plain[first.end - 1].partition(" # ")[0].endswith(",") and not label else ""
            lines = self._painter.change(first.column, label, diff, end, is_set=is_set)
        if lines and _mentions(run, FORCES_REPLACEMENT):
            lines[0] += " " + self._style.warning(FORCES_REPLACEMENT)
        self.result.patches.append(Patch(first.start, run[-1].end, lines))


def _symbol(element: Element) -> str:
    return "+" if element.old is None else "-" if element.new is None else "~" if element.diff else " "


def _is_set(diff: ListDiff, printed: list[TextEntry]) -> bool:
    """Terraform edits a list's objects in place and shows their neighbours; a set's it only removes and adds."""
    symbols = {entry.symbol for entry in printed}
    if not printed or not symbols <= {"+", "-"}:
        return False
    objects = all(isinstance(element, dict) for element in (*diff.before, *diff.after))
    return printed[0].is_block or (objects and not diff.place.allows.separator)


def _misleads(diff: ListDiff, changed: list[TextEntry]) -> bool:
    """Whether Terraform's lines for a list without moves show more than changes."""
    return bool(
        not changed or any(element.displaced or (element.diff and element.diff.noisy) for element in diff.elements)
    )


def _blank_above(entry: TextEntry) -> int:
    return int(entry.is_block and not entry.plain[entry.start - 1])


def _mentions(run: list[TextEntry], *phrases: str) -> bool:
    return any(phrase in line for line in run[0].plain[run[0].start : run[-1].end] for phrase in phrases)


def _secrets(diff: Diff) -> list[Secret]:
    sides = [] if isinstance(diff, DocumentDiff) else [diff.before, diff.after]
    return [value for side in sides for value in walk(side) if isinstance(value, Secret)]


def _masks_more_than_json(diff: Diff, run: list[TextEntry]) -> bool:
    """Whether Terraform masks something that the JSON does not mark, which a redrawing would print."""
    return _mentions(run, "(sensitive", "was) sensitive") and not _secrets(diff)


def _prints_masked_value(diff: Diff) -> bool:
    """Whether Terraform's lines could show a secret that has lost its mark."""
    if isinstance(diff, SecretDiff):
        return not (is_marked(diff.before) or is_marked(diff.after))
    lost = any(isinstance(node, SecretDiff) and is_marked(node.before) != is_marked(node.after) for node in nodes(diff))
    return lost or not all(secret.marked for secret in _secrets(diff))
