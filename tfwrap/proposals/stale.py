"""Finding a reorder in which some fields stay at their index. Only the provider's schema can tell whether they may."""

from collections import Counter
from collections.abc import Hashable, Iterator, Set

from tfwrap.plan.fingerprint import fingerprint
from tfwrap.plan.values import Path, Unknown, Value
from tfwrap.proof.matching import Pair, group

Row = dict[Path, tuple[Hashable, ...]]


def pair_around_stale_fields(
    before: list[Value], after: list[Value], path: Path, unknown: Set[Path]
) -> tuple[list[Pair], list[Path]] | None:
    """The pairs and the fields that stay behind, if the lists are a reorder of each other only without those."""
    if len(before) != len(after) or len(before) < 2 or not all(type(item) is dict for item in (*before, *after)):
        return None
    if Counter(map(fingerprint, before)) == Counter(map(fingerprint, after)):
        return None
    old, new = ([_row(element, path) for element in side] for side in (before, after))
    columns = sorted({column for row in (*old, *new) for column in row})
    known = [column for column in columns if not any(column[:end] in unknown for end in range(len(column) + 1))]
    staying = [column for column in known if all(a.get(column) == b.get(column) for a, b in zip(old, new, strict=True))]
    if not staying or _pairs(old, new, known):
        return None
    pairs = _pairs(old, new, [column for column in known if column not in staying])
    stale = [column for column in staying if any(old[a].get(column) != new[b].get(column) for a, b in pairs)]
    return (pairs, stale) if stale else None


def _pairs(old: list[Row], new: list[Row], columns: list[Path]) -> list[Pair]:
    """Empty unless every row has an equal in these columns."""
    olds, news = (group(tuple(map(row.get, columns)) for row in side) for side in (old, new))
    if any(len(indexes) != len(news.get(token, ())) for token, indexes in olds.items()):
        return []
    return [pair for token, indexes in olds.items() for pair in zip(indexes, news[token], strict=True)]


def _row(element: Value, path: Path) -> Row:
    row: Row = {}
    for column, token in _cells(element, path):
        row[column] = (*row.get(column, ()), token)
    return row


def _cells(value: Value, path: Path) -> Iterator[tuple[Path, Hashable]]:
    """The fields that are not empty, also those of nested blocks."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _cells(item, (*path, name))
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        for item in value:
            yield from _cells(item, path)
    elif not isinstance(value, Unknown) and (token := fingerprint(value)):
        yield path, token
