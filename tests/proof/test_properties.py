"""The proof alone, on seeded random plans with several resources, sibling lists, unknowns and marks."""

import copy
import json
import random

import pytest

from tests.proof import oracle
from tests.support.plans import UNKNOWN, Marked, resource, rule, ruleset
from tfwrap.judge.judgement import selection_for
from tfwrap.plan.json_reader import read_plan
from tfwrap.proof.decide import decide

SCALARS = ["", "", "x", "y", 0, 1, False, True, None]
PATHS = ["a", "b", "a.tags", "doc", "doc.list", "note"]
PLANS_PER_SEED = 150


def random_value(dice):
    def element():
        value = Marked(f"secret-{dice.randrange(2)}") if dice.random() < 0.15 else dice.choice(SCALARS)
        return {"name": dice.choice("pqr"), "v": value, "tags": dice.sample("tuv", dice.randrange(3))}

    lists = {name: [element() for _ in range(dice.randint(1, 3))] for name in "ab"}
    return {**lists, "note": dice.choice(SCALARS), "etag": "e", "doc": json.dumps({"list": [1, 2, 3], "k": ""})}


def changed(value, dice):
    """Mostly noise, with now and then something that looks like it."""
    value = copy.deepcopy(value)
    document = json.loads(value["doc"])
    dice.shuffle(value["a"])
    for _ in range(dice.randrange(3)):
        element = dice.choice(value[dice.choice("ab")])
        match dice.randrange(12):
            case 0:
                dice.shuffle(value["b"])
            case 1:
                dice.shuffle(element["tags"])
            case 2:
                element["v"] = None
            case 3 | 4:
                element["v"] = UNKNOWN
            case 5:
                value["etag"] = UNKNOWN
            case 6:
                element["v"] = getattr(element["v"], "value", Marked("secret-0"))
            case 7:
                element["v"], value["a"][0]["v"] = value["a"][0]["v"], element["v"]
            case 8:
                value["note"] = dice.choice(SCALARS)
            case 9:
                value["doc"] = json.dumps(document, indent=1)
            case 10:
                value["doc"] = json.dumps(document | dice.choice([{"list": [3, 1, 2]}, {"k": None}]))
            case _:
                value["a"].append(copy.deepcopy(element))
    return value


def random_rules(dice, share):
    return [
        rule(path, zero_is_null=dice.random() < 0.3, computed=dice.sample(["a.v", "b.v", "etag"], dice.randrange(3)))
        for path in PATHS
        if dice.random() < share
    ]


def random_resources(dice):
    resources = {}
    for number in range(dice.randint(1, 4)):
        before = random_value(dice)
        feeders = [address for address in resources if dice.random() < 0.6]
        resources[f"demo_thing.r{number}"] = before, changed(before, dice), feeders
    return resources


def hidden_by_proof(resources, rules, **options):
    document = {
        "format_version": "1.2",
        "resource_changes": [resource(before, after, address) for address, (before, after, _) in resources.items()],
        "configuration": {"root_module": {"resources": [{"address": address} for address in resources]}},
        "prior_state": {
            "values": {"root_module": {"resources": [{"address": a, "depends_on": r[2]} for a, r in resources.items()]}}
        },
    }
    in_force = ruleset(*rules, **options)
    decisions = decide(read_plan(document), lambda change: selection_for(change, in_force).live)
    return {change.address for change, decision in decisions.items() if isinstance(decision, list)}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_the_proof_hides_exactly_what_the_oracle_does(seed):
    dice, hidden, shown = random.Random(seed), 0, 0
    for _ in range(PLANS_PER_SEED):
        resources, rules = random_resources(dice), random_rules(dice, 0.7)
        expected = oracle.hidden_addresses(resources, rules)
        assert hidden_by_proof(resources, rules) == expected, (resources, rules)
        hidden, shown = hidden + len(expected), shown + len(resources) - len(expected)
    assert min(hidden, shown) > PLANS_PER_SEED // 5


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_a_rule_that_is_not_live_never_hides_more(seed):
    dice, hidden = random.Random(seed), 0
    limits = [{"action": "annotate"}, {"until": "2020-01-01"}, {"provider_version": "< 1"}, {"address": "elsewhere"}]
    extras = [{}, {"key": ["v"]}, {"kind": "empty"}, {"kind": "spelling", "form": "json"}, {"read_only": ["a.v"]}]
    for _ in range(PLANS_PER_SEED):
        resources = random_resources(dice)
        live = [table | dice.choice([{}, {"key": ["name"]}]) for table in random_rules(dice, 0.5)]
        dead = [table | dice.choice(limits) | dice.choice(extras) for table in random_rules(dice, 0.5)]
        with_dead = hidden_by_proof(resources, dead + live, locked_version=lambda _: "2.0.0")
        assert with_dead <= hidden_by_proof(resources, live), (resources, live, dead)
        hidden += len(with_dead)
    assert hidden > 5
