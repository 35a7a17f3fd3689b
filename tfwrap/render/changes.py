"""Drawing a difference in Terraform's style, with elements aligned by identity instead of index."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from tfwrap.align.tree import (
    Diff,
    DocumentDiff,
    Edit,
    Element,
    Kind,
    ListDiff,
    ObjectDiff,
    SecretDiff,
    find_lists,
    nodes,
    only_empties,
)
from tfwrap.plan.values import Value, is_marked
from tfwrap.plantext.entries import INDENT
from tfwrap.render.identity import Identities, dotted_name
from tfwrap.render.style import SENSITIVE, Style, count, field_name, listing, quote
from tfwrap.render.syntax import Syntax
from tfwrap.render.values import ValuePainter, inline, is_multiline, labels


@dataclass(frozen=True)
class Layout:
    """How one list is written."""

    block: str | None = None  # the name of its blocks; None for an attribute
    is_set: bool = False  # positions mean nothing
    counts_unchanged: bool = True  # False where a line of Terraform's already counts them

    @property
    def noun(self) -> str:
        return "block" if self.block else "element"


def is_visible(diff: Diff | None) -> bool:
    """Whether there is anything to draw: excused nulls and unknowns are left out."""
    return diff is not None and bool(diff.real or diff.noisy)


class ChangePainter:
    def __init__(self, style: Style, syntax: Syntax) -> None:
        self._style = style
        self._syntax = syntax
        self._values = ValuePainter(style, syntax)

    def body(self, column: int, diff: ObjectDiff, *, is_block: bool, identity: dict[str, str]) -> list[str]:
        """An object's identity and changed fields."""
        zeroed = [name for name, field in diff.fields.items() if isinstance(field, Edit) and field.kind is Kind.ZEROED]
        changed = {name: field for name, field in diff.fields.items() if is_visible(field) and name not in zeroed}
        blocks = {
            name: field
            for name, field in changed.items()
            if is_block and isinstance(field, ListDiff) and self._syntax.is_blocks(name, field.before, field.after)
        }
        context = {name: text for name, text in identity.items() if name.partition(".")[0] not in changed}
        attributes = sorted(changed.keys() - blocks.keys())
        written = labels([*context, *attributes])
        lines = [
            self._style.line(column, " ", written[name].replace(field_name(name), dotted_name(name)) + text)
            for name, text in context.items()
        ]
        for name in attributes:
            lines += self.change(column, written[name], changed[name])
        if zeroed:
            lines.append(self._zeroed_line(column, zeroed, ""))
        shown = {*context, *changed, *zeroed}
        if hidden := sum(name not in shown and value not in (None, "", []) for name, value in diff.after.items()):
            lines.append(self._style.comment(column, f"{count(hidden, 'unchanged attribute')} hidden"))
        for name, field in blocks.items():
            lines += [""] if lines else []
            lines += self.elements(column, field, Layout(block=name))
        return lines

    def change(
        self,
        column: int,
        label: str,
        diff: Diff,
        end: str = "",
        remark: str = "",
        *,
        identity: dict[str, str] | None = None,
        is_set: bool = False,
    ) -> list[str]:
        """An attribute or element. `label` precedes it, `end` follows it, and `remark` ends its first line."""
        inner = column + INDENT
        if isinstance(diff, Edit):
            return self._edit(column, label, diff, end, remark)
        if isinstance(diff, SecretDiff):
            return [self._style.line(column, "~", label + SENSITIVE + end + (self._remark(*_about(diff)) or remark))]
        if isinstance(diff, ObjectDiff):
            opening, closing, body = "{", "}", self.body(inner, diff, is_block=False, identity=identity or {})
        elif isinstance(diff, DocumentDiff):
            opening, closing = "jsonencode(", ")"
            body = self.change(inner, "", diff.inner, identity=identity) if diff.inner else []
        else:
            opening, closing = (f"join({quote(diff.separator)}, [", "])") if diff.separator else ("[", "]")
            body = self.elements(inner, diff, Layout(is_set=is_set))
        return [self._style.line(column, "~", label + opening + remark), *body, " " * column + closing + end]

    def elements(self, column: int, diff: ListDiff, layout: Layout) -> list[str]:
        identities = Identities(diff.after, diff.place.allows.key)
        lines: list[str] = []
        zeroed: list[Element] = []
        shifted: list[Element] = []
        churned = unchanged = 0
        for element in diff.elements:
            moves = element.moved and not layout.is_set
            if element.old is None or element.new is None:
                lines += self._added_or_removed(column, diff, element, layout)
            elif element.edited and element.diff and only_empties(element.diff) and not moves:
                zeroed.append(element)
            elif moves or is_visible(element.diff):
                lines += self._moved_or_edited(column, diff, element, layout, identities)
            elif element.displaced and not layout.is_set:
                shifted.append(element)
            elif element.diff:
                churned += 1
            else:
                unchanged += 1

        def names(elements: list[Element]) -> str:
            return listing([identities.name(diff.after[element.new or 0]) for element in elements], 5)

        if zeroed:
            fields = sorted({name for element in zeroed for name in _zeroed_fields(element.diff)})
            lines.append(self._zeroed_line(column, fields, f", in {count(len(zeroed), layout.noun)}: {names(zeroed)}"))
        if shifted:
            lines.append(self._style.comment(column, f"{_shift(shifted, layout)}: {names(shifted)}"))
        if hidden := churned + (unchanged if layout.counts_unchanged else 0):
            more = "" if layout.counts_unchanged else f" {layout.block}"
            lines.append(self._style.comment(column, f"{count(hidden, f'unchanged{more} {layout.noun}')} hidden"))
        return lines

    def _added_or_removed(self, column: int, diff: ListDiff, element: Element, layout: Layout) -> list[str]:
        if element.new is not None:
            symbol, value, where = "+", diff.after[element.new], f"at position {element.new + 1} of {len(diff.after)}"
            bug = "dropped by the provider"
        else:
            old = element.old or 0
            symbol, value, where = "-", diff.before[old], f"was at position {old + 1} of {len(diff.before)}"
            bug = "injected by the service"
        placed = not layout.is_set and max(len(diff.before), len(diff.after)) > 1
        remark = self._remark(where if placed else "", bug if element.known_bug else "")
        if layout.block:
            return self._values.block(column, symbol, layout.block, value, remark)
        return self._values.value(column, symbol, "", value, ",", remark)

    def _moved_or_edited(
        self, column: int, diff: ListDiff, element: Element, layout: Layout, identities: Identities
    ) -> list[str]:
        old, new = element.old or 0, element.new or 0
        value, several = diff.after[new], max(len(diff.before), len(diff.after)) > 1
        if layout.is_set or not several:
            remark = ""
        elif element.moved:
            remark = self._remark(f"moves from position {old + 1} to {new + 1}")
        else:
            remark = self._remark(f"at position {new + 1} of {len(diff.after)}")
        name = f"{field_name(layout.block)} " if layout.block else ""
        end = "" if layout.block else ","
        if not element.diff or not is_visible(element.diff):
            return [self._style.line(column, "~", name + identities.summary(value) + end + remark)]
        identity = identities.fields(value) if several or (isinstance(value, dict) and "name" in value) else {}
        if layout.block and isinstance(element.diff, ObjectDiff):
            body = self.body(column + INDENT, element.diff, is_block=True, identity=identity)
            return [self._style.line(column, "~", name + "{" + remark), *body, " " * column + "}"]
        return self.change(column, name, element.diff, end, remark, identity=identity)

    def _edit(self, column: int, label: str, edit: Edit, end: str, remark: str) -> list[str]:
        before, after = edit.before, edit.after
        if edit.kind is Kind.ADDED or before is None:
            return self._values.value(column, "+", label, after, end, remark)
        if edit.kind is Kind.REMOVED or after is None:
            to_null = "" if edit.kind is Kind.REMOVED else " " + self._style.dim("-> null")
            return self._values.value(column, "-", label, before, to_null + end, remark)
        if isinstance(before, str) and isinstance(after, str) and (is_multiline(before) or is_multiline(after)):
            body = self._changed_lines(column + INDENT, before.split("\n"), after.split("\n"))
            return [self._style.line(column, "~", f"{label}<<-EOT{remark}"), *body, f"{' ' * column}EOT{end}"]
        if is_multiline(before) or is_multiline(after):
            return self._replaced(column, label, before, after, end, remark)
        return [
            self._style.line(column, "~", f"{label}{inline(before)} {self._style.arrow} {inline(after)}{end}{remark}")
        ]

    def _replaced(self, column: int, label: str, before: Value, after: Value, end: str, remark: str) -> list[str]:
        return [
            *self._values.value(column, "-", label, before, end, remark),
            *self._values.value(column, "+", label, after, end),
        ]

    def _changed_lines(self, column: int, before: list[str], after: list[str]) -> list[str]:
        lines = []
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            if tag != "equal":
                lines += [self._values.heredoc_line(column, "-", line) for line in before[old_start:old_end]]
            symbol = " " if tag == "equal" else "+"
            lines += [self._values.heredoc_line(column, symbol, line) for line in after[new_start:new_end]]
        return lines

    def _zeroed_line(self, column: int, fields: list[str], where: str) -> str:
        return self._style.line(column, "~", f"# (zero value -> null: {', '.join(map(field_name, fields))}{where})")

    def _remark(self, *parts: str) -> str:
        return " " + self._style.dim("# " + "; ".join(filter(None, parts))) if any(parts) else ""


def _about(diff: SecretDiff) -> list[str]:
    if diff.remarked:
        return ["becomes sensitive" if is_marked(diff.after) else "stops being sensitive"]
    return ["only order differs"] if not diff.real and any(found.diff.moved for found in find_lists(diff)) else []


def _shift(elements: list[Element], layout: Layout) -> str:
    directions = {"down" if (element.new or 0) > (element.old or 0) else "up" for element in elements}
    verb = "shifts" if len(elements) == 1 else "shift"
    return f"{count(len(elements), f'unchanged {layout.noun}')} {verb}" + (
        f" {min(directions)}" * (len(directions) == 1)
    )


def _zeroed_fields(diff: Diff | None) -> set[str]:
    return {
        name
        for node in (nodes(diff) if diff else ())
        if isinstance(node, ObjectDiff)
        for name, field in node.fields.items()
        if isinstance(field, Edit) and field.kind is Kind.ZEROED
    }
