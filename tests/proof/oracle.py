"""What may be hidden, stated again by brute force. It shares no code with tfwrap."""

import json
from collections import Counter
from itertools import permutations

from tests.support.plans import UNKNOWN, Marked


def hidden_addresses(resources, rules):
    """`resources` maps each address to its before, its after and the addresses that it depends on."""
    hidden = {
        address
        for address, (before, after, _) in resources.items()
        if any("moved" in used for used in _ways(before, after, "", rules, covered=(), marks=True))
    }
    while True:
        unsettled = {address for address, (_, after, _) in resources.items() if _unknowns(after)} - hidden
        # No block is in the configuration, so only an unknown at the top is known to be the provider's.
        exposed = {
            address
            for address in hidden
            if unsettled & set(resources[address][2]) and any("." in path for path in _unknowns(resources[address][1]))
        }
        if not exposed:
            return hidden
        hidden -= exposed


def _ways(old, new, path, rules, covered, marks, in_document=False):
    """For each way in which the values are equal, whether it moves an element."""
    if marks and isinstance(old, Marked) != isinstance(new, Marked):
        return
    old, new = (value.value if isinstance(value, Marked) else value for value in (old, new))
    named = [rule for rule in rules if rule["attribute"] == path]
    if new is UNKNOWN:
        yield from [set()] * any(path in rule.get("computed", ()) for rule in rules)
    elif isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        parts = [(old[name], new[name], f"{path}.{name}".lstrip("."), rules, covered, marks) for name in old]
        yield from _all_of(parts, in_document, set())
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for order in permutations(range(len(new))) if named else [tuple(range(len(new)))]:
            moves = list(order) != sorted(order)
            if moves and list(_ways_in_order(old, new, path, rules, (*covered, *named), marks, in_document)):
                break
            by_pair = marks and (not moves or Counter(_marks(old)) != Counter(_marks(new)))
            parts = [(old[i], new[j], path, rules, (*covered, *named), by_pair) for i, j in enumerate(order)]
            yield from _all_of(parts, in_document, {"moved"} if moves else set())
    elif path == "doc" and old != new:
        if any(rule["attribute"] in ("doc", "doc.list") for rule in rules):
            yield from _ways(json.loads(old), json.loads(new), path, rules, (), marks, in_document=True)
    elif new is None and old is not None:
        zero = old in (False, 0, []) and any(rule.get("zero_is_null") for rule in covered)
        is_field = path.rpartition(".")[2] != "tags" or old == []
        yield from [set()] * bool(covered and is_field and not in_document and (old == "" or zero))
    elif type(old) is type(new) and old == new:
        yield set()


def _ways_in_order(old, new, path, rules, covered, marks, in_document):
    return _all_of([(*pair, path, rules, covered, marks) for pair in zip(old, new, strict=True)], in_document, set())


def _all_of(parts, in_document, used):
    found = [list(_ways(*part, in_document)) for part in parts]
    if all(found):
        yield used.union(*(way for ways in found for way in ways))


def _leaves(value, path=""):
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    else:
        yield path, value


def _unknowns(value):
    return [path for path, leaf in _leaves(value) if leaf is UNKNOWN]


def _marks(value):
    return [path for path, leaf in _leaves(value) if isinstance(leaf, Marked)]
