"""The README and docs/ say what the code does."""

import json
import re

import pytest
import yaml

from tests.support.docs import PAGES, README, code_blocks, section, table_keys
from tests.support.project import ROOT
from tfwrap.report.model import Verdict
from tfwrap.rules import parse
from tfwrap.rules.kinds import FORMS, KINDS

DOCS, SUBNET = ROOT / "docs", ROOT / "examples" / "subnet"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-").replace("`", "") for title in re.findall(r"#+ (.*)", target.read_text())
            ]


def test_the_readme_lists_every_page():
    assert sorted(re.findall(r"docs/([\w-]+\.md)", section(README, "Manual"))) == [page.name for page in PAGES[1:]]


def test_the_readmes_before_and_after_are_real(cli):
    before, after = code_blocks(README.read_text(), "hcl")
    for piece in re.split(r"(?m)^ +\.\.\.\n", before):
        assert piece in (SUBNET / "plan.txt").read_text()
    assert after in cli("review", SUBNET / "plan.json", "--text", SUBNET / "plan.txt").stdout


def test_the_rules_page_has_every_kind_and_form_and_valid_examples():
    page = DOCS / "rules.md"
    assert table_keys(section(page, "Kinds")) == {*KINDS, *FORMS}
    examples = parse.parse_rules("".join(code_blocks(page.read_text(), "toml")), page.name)
    assert (len(examples.allow), len(examples.ordered)) == (2, 1)


def test_the_docs_have_every_field_of_the_report_and_input_of_the_action(cli):
    report = json.loads(cli("review", SUBNET / "plan.json", "--format", "json").stdout)
    optional = {"deposed", "obstacle", "excused", "waits_on", "knock_on_of"}
    assert table_keys(section(DOCS / "reports.md", "JSON")) == {*report, *report["resources"][0], *optional}
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    assert table_keys(section(DOCS / "ci.md", "The GitHub Action")) == inputs.keys()


def test_the_proof_page_has_every_verdict():
    assert table_keys(section(DOCS / "proof.md", "Verdicts")) == {verdict.value for verdict in Verdict}
