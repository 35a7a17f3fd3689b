import re

from markdown_it import MarkdownIt

from tests.support.plans import UNKNOWN, plan, report_of, resource, rule
from tfwrap.render.markdown import LIMIT, markdown_report

REORDER = {"items": ["a", "b"]}, {"items": ["b", "a"]}


def test_real_changes_come_first_and_the_rest_is_folded():
    report = markdown_report(
        report_of(
            plan(
                resource(*REORDER, "demo_thing.hidden"),
                resource(*REORDER, "other_thing.noisy"),
                resource(*REORDER, "other_thing.replaced", ["delete", "create"], replace_paths=[["items"]]),
                resource({"size": 1}, {"size": 2}, "other_thing.real"),
            ),
            rule("items", reason="The API sorts them"),
        )
    )
    unfolded, noise, hidden = report.split("<details>")
    assert unfolded.startswith("### Plan: 1 to add, 2 to change, 1 to destroy.")
    assert unfolded.index("forces replacement") < unfolded.index("size = 1 -> 2")
    assert "other_thing.noisy" in noise
    assert "demo_thing.hidden" in hidden
    assert "The API sorts them" in hidden


def test_a_huge_plan_is_cut_with_a_count_and_keeps_its_deletions():
    resources = [resource({"note": "é" * 200}, {"note": "x"}, f"other_thing.r{n}") for n in range(2000)]
    resources += [resource(*REORDER, f"demo_thing.h{n}") for n in range(3000)]
    resources += [resource({"x": 1}, None, "other_thing.doomed", ["delete"])]
    report = markdown_report(report_of(plan(*resources), rule("items")))
    assert len(report.encode()) <= LIMIT
    assert "other_thing.doomed will be destroyed" in report
    real, hidden = map(int, re.search(r"Cut to fit.*: (\d+) hidden changes, (\d+) real changes", report).groups()[::-1])
    assert real == 2000 - report.count("will be updated")
    assert hidden == 3000 - report.count("`demo_thing.h")


def test_what_may_be_noise_is_cut_before_any_edit():
    noisy = [resource(REORDER[0] | {"v": 1}, REORDER[1] | {"v": UNKNOWN}, f"demo_thing.n{n}") for n in range(300)]
    real = resource({"role": "x"}, {"role": "admin"}), resource(None, {"role": "root"}, "demo_thing.b", ["create"])
    report = markdown_report(report_of(plan(*noisy, *real)))
    assert '"admin"' in report
    assert '"root"' in report
    assert re.search(r"size limit: \d+ noisy changes\.", report)


def test_one_huge_resource_is_cut_inside():
    report = markdown_report(report_of(plan(resource({"items": []}, {"items": list(range(20_000))}))))
    assert len(report) <= LIMIT
    assert re.search(r"\d+ more lines cut", report)


def test_users_text_stays_text():
    nasty = "```\n</details><img src=x> **b** [l](u) `c` @team\n~~~\n# h"
    review = report_of(
        plan(resource({"note": "x\ny"}, {"note": nasty}, "other_thing.a"), resource(*REORDER) | {"address": nasty}),
        rule("items", reason=nasty),
    )
    html = MarkdownIt().render(markdown_report(review))
    assert set(re.findall(r"<(\w+)", html)) == {"h3", "pre", "code", "details", "summary", "ul", "li"}
    assert html.count("</details>") == 1
    assert "@team" not in re.sub(r"(?s)<code.*?</code>", "", html)
