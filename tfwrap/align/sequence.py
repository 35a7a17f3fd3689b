"""Telling the elements that move from those that only shift."""

from bisect import bisect_left
from collections.abc import Hashable

from tfwrap.proof.matching import Pair, group

# A list with more equal pairs than this for each element is paired in order instead.
MAX_PAIRS_PER_ELEMENT = 50


def longest_rising(pairs: list[Pair]) -> list[Pair]:
    """A longest run of `pairs`, not necessarily adjacent, whose second indexes rise."""
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for position, (_, new) in enumerate(pairs):
        length = bisect_left(tails, new)
        previous.append(ends[length - 1] if length else -1)
        if length == len(tails):
            tails.append(new)
            ends.append(position)
        else:
            tails[length], ends[length] = new, position
    run = []
    position = ends[-1] if ends else -1
    while position >= 0:
        run.append(pairs[position])
        position = previous[position]
    return run[::-1]


def common_subsequence(before: list[Hashable], after: list[Hashable]) -> list[Pair]:
    """Pairs of equal tokens in unchanged order, so that a duplicate does not seem to move."""
    positions = group(after)
    if sum(len(positions.get(token, ())) for token in before) > MAX_PAIRS_PER_ELEMENT * len(before):
        return []
    return longest_rising([(old, new) for old, token in enumerate(before) for new in positions.get(token, [])[::-1]])


def moved_pairs(pairs: list[Pair]) -> set[Pair]:
    """Few pairs without which the order is unchanged. One that keeps its index is never among them."""
    pairs = sorted(pairs)
    fixed = [old for old, new in pairs if old == new]
    displaced = [pair for pair in pairs if pair[0] != pair[1]]
    between = [p for p in displaced if bisect_left(fixed, p[0]) == bisect_left(fixed, p[1])] if fixed else displaced
    return set(displaced).difference(longest_rising(between))
