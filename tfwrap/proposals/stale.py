"""Finding a reorder in which some fields stay at their index. Only the provider's schema can tell whether they may."""

from collections.abc import Hashable, Iterator, Set

from tfwrap.plan.fingerprint import fingerprint
from tfwrap.plan.values import Path, Value
from tfwrap.proof.matching import Pair, group

Row = dict[Path, tuple[Hashable, ...]]
SAMPLE = 50  # So many elements tell whether a long list is worth a closer look.


def pair_around_stale_fields(
    before: list[Value], after: list[Value], path: Path, unknown: Set[Path]
) -> tuple[list[Pair], list[Path]] | None:
    """The pairs and the fields that stay behind, if the lists are a reorder of each other only without those."""
    if len(before) != len(after) or not all(type(item) is dict for item in (*before, *after)):
        return None
    changed = [index for index, (old, new) in enumerate(zip(before, after, strict=True)) if old != new]

    def rows(indexes: list[int]) -> list[list[Row]]:
        return [[_row(side[index], path, unknown) for index in indexes] for side in (before, after)]

    if len(changed) < 2 or not _staying(*rows(changed[:SAMPLE])):
        return None
    old, new = rows(changed)
    columns, staying = sorted({column for row in (*old, *new) for column in row}), _staying(old, new)
    if _pairs(old, new, columns):
        return None
    pairs = _pairs(old, new, [column for column in columns if column not in staying])
    stale = [column for column in staying if any(old[a].get(column) != new[b].get(column) for a, b in pairs)]
    resting = [(index, index) for index in set(range(len(before))).difference(changed)]
    return ([(changed[a], changed[b]) for a, b in pairs] + resting, stale) if stale else None


def _staying(old: list[Row], new: list[Row]) -> list[Path]:
    """The columns that are the same on both sides, though not in every row."""
    cells = {column: [row.get(column) for row in old] for column in sorted({column for row in old for column in row})}
    return [c for c, held in cells.items() if len(set(held)) > 1 and held == [row.get(c) for row in new]]


def _pairs(old: list[Row], new: list[Row], columns: list[Path]) -> list[Pair]:
    """Empty unless every row has an equal in these columns."""
    olds, news = (group(tuple(map(row.get, columns)) for row in side) for side in (old, new))
    if any(len(indexes) != len(news.get(token, ())) for token, indexes in olds.items()):
        return []
    return [pair for token, indexes in olds.items() for pair in zip(indexes, news[token], strict=True)]


def _row(element: Value, path: Path, unknown: Set[Path]) -> Row:
    row: Row = {}
    for column, token in _cells(element, path, unknown):
        row[column] = (*row.get(column, ()), token)
    return row


def _cells(value: Value, path: Path, unknown: Set[Path]) -> Iterator[tuple[Path, Hashable]]:
    """The fields that are neither empty nor at an `unknown` path, also those of nested blocks."""
    if path in unknown:
        return
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _cells(item, (*path, name), unknown)
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        for item in value:
            yield from _cells(item, path, unknown)
    elif token := fingerprint(value):
        yield path, token
