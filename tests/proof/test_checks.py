"""The checks behind the proof: each keeps a change in view although the proof has made a mistake."""

import pytest

from tests.support.corpus import plan_of, text_of
from tests.support.plans import UNKNOWN, judge, judgement_of, plan, resource, rule
from tfwrap.errors import PlanError
from tfwrap.plan.json_reader import read_plan
from tfwrap.proof import compare
from tfwrap.proof.checks import differs_only_by_unknowns
from tfwrap.proof.kinds import reorder


@pytest.mark.parametrize(
    "wrap", [list, lambda items: str(items).replace("'", '"'), ",".join], ids=["list", "json", "joined"]
)
@pytest.mark.parametrize("after", [["b", "x"], ["b", "b"]])
def test_the_replay_catches_a_proof_that_calls_different_elements_equal(monkeypatch, wrap, after):
    def careless(difference, _prove):
        return [] if difference.place.is_element else None

    monkeypatch.setattr(compare, "_WAYS", (compare._field_by_field, reorder.excuse, careless, *compare._WAYS[3:]))
    monkeypatch.setattr(reorder, "tokens", lambda elements, *_: [0] * len(elements))
    monkeypatch.setattr(reorder, "match", lambda *_: [(0, 1), (1, 0)])
    allowed = rule("items", separator=",")
    assert judge({"items": wrap(["a", "b"])}, {"items": wrap(["b", "a"])}, allowed).hidden
    assert not judge({"items": wrap(["a", "b"])}, {"items": wrap(after)}, allowed).hidden


def test_the_replay_catches_a_field_that_the_proof_overlooks(monkeypatch):
    def first_field_only(difference, prove):
        if isinstance(difference.before, dict):
            return compare._field_by_field(difference._replace(before={"a": [1, 2]}, after={"a": [2, 1]}), prove)
        return None

    monkeypatch.setattr(compare, "_WAYS", (first_field_only, *compare._WAYS[1:]))
    assert judge({"a": [1, 2]}, {"a": [2, 1]}, rule("a")).hidden
    assert not judge({"a": [1, 2], "b": 1}, {"a": [2, 1], "b": 2}, rule("a")).hidden


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1 to change", "2 to change"),
        ("0 to add", "1 to add"),
        ("to destroy.", "to destroy, 1 to forget."),
        ("to destroy.", "to destroy. Actions: 1 to invoke."),
        ("to destroy.", "to destroy.\n\nTerraform will invoke the following action(s):"),
        ("to destroy.", "to destroy.\n\nNew in this release\n\nChanges to Outputs:\n  ~ o = 1 -> 2"),
        ("Plan: ", '  ! a header of a later release\n  ~ resource "t" "other" {\n    }\n\nPlan: '),
    ],
)
def test_no_changes_needs_all_that_terraform_counts_to_be_hidden(old, new):
    name, allowed = "google-router-ranges-reorder", rule("bgp.advertised_ip_ranges", resource="*")
    assert judgement_of(plan_of(name), allowed, text=text_of(name)).report.exit_code == 0
    with pytest.raises(PlanError, match="Terraform counts other changes"):
        assert judgement_of(plan_of(name), allowed, text=text_of(name).replace(old, new)).report


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a": 1, "b": 1}, {"a": UNKNOWN, "b": 1}, True),
        ({"a": 1, "b": 1}, {"a": UNKNOWN, "b": 2}, False),
        ({"a": 1, "b": 1}, {"a": UNKNOWN, "b": 1, "c": None}, False),
        ({"a": 1, "b": 1}, {"a": UNKNOWN}, False),
        ({"a": 1, "b": 0}, {"a": UNKNOWN, "b": None}, False),
        ({"a": ["x", "y"]}, {"a": [UNKNOWN, "x"]}, True),
        ({"a": ["x", "y"]}, {"a": [UNKNOWN, "z"]}, False),
        ({"a": ["x", "y"]}, {"a": [UNKNOWN, "x", "y"]}, False),
        ({"a": ["x", "y", "z"]}, {"a": [UNKNOWN, "x", "x"]}, False),
        ({"a": 1, "b": ["x", "y"]}, {"a": UNKNOWN, "b": ["y", "x"]}, False),
        ({"a": [{"id": 1, "note": ""}]}, {"a": [{"id": UNKNOWN, "note": None}]}, True),
        ({"a": [{"id": 1, "note": "x"}]}, {"a": [{"id": UNKNOWN, "note": None}]}, False),
    ],
)
def test_a_knock_on_differs_only_by_unknown_values(before, after, expected):
    values = read_plan(plan(resource(before, after))).changes[0].values
    assert differs_only_by_unknowns(values.before, values.after, []) is expected
