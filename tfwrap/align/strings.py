"""Guessing, where no rule says so, that a string holds a list, and judging how Terraform draws a document."""

import re
from collections import Counter

from tfwrap.align.tree import Diff, Edit, ListDiff, nodes
from tfwrap.plan.values import Value, walk

_STRUCTURE = re.compile(r"""[\n(){}\[\]"']""")


def is_comma_reorder(before: str, after: str) -> bool:
    return (
        len(before) == len(after)
        and Counter(before.split(",")) == Counter(after.split(","))
        and not _STRUCTURE.search(before)
    )


def is_line_reorder(before: str, after: str) -> bool:
    return len(before) == len(after) and Counter(before.split("\n")) == Counter(after.split("\n"))


def lines_churn(before: str, after: str, diff: Diff) -> bool:
    """Whether more lines go or move than the edits in the document account for."""
    old, new = before.split("\n"), after.split("\n")
    gone = Counter(old) - Counter(new)
    unique = {line for line, number in Counter(old + new).items() if number == 2} - {*gone} & {*old}
    if [line for line in old if line in unique] != [line for line in new if line in unique]:
        return True
    lost: list[Value] = []
    for node in nodes(diff):
        if isinstance(node, Edit):
            lost.append(node.before)
        elif isinstance(node, ListDiff):
            lost += [node.before[element.old or 0] for element in node.elements if element.new is None]
    return gone.total() > sum(1 + str(item).count("\n") for value in lost for item in walk(value))


def changes_shape(diff: Diff) -> bool:
    """Whether a single value turns into a list, or the reverse, which Terraform draws as a whole new value."""
    edits = (node for node in nodes(diff) if isinstance(node, Edit) and None not in (node.before, node.after))
    return any(isinstance(edit.before, list) or isinstance(edit.after, list) for edit in edits)
