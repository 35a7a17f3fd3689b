"""`tfwrap review`."""

import os

import click

from tfwrap.errors import PlanError, warn
from tfwrap.plan.load import NEWER_FORMAT, expecting_plan_shape
from tfwrap.plantext.text import PlanText
from tfwrap.render.drawing import draw_review
from tfwrap.render.json_report import json_report
from tfwrap.render.markdown import markdown_report
from tfwrap.render.rewrite import rewrite
from tfwrap.render.style import Style
from tfwrap.rules.verdicts import review_plan
from tfwrap.settings import ReportTargets, load_rules, mode
from tfwrap.terraform.streams import Output, encode
from tfwrap.terraform.workdir import Workdir
from tfwrap.wrap.inputs import read_plan_input, read_text_input
from tfwrap.wrap.reports import write_reports


@click.command(short_help="Judge a saved plan or its JSON")
@click.argument("plan_name", metavar="PLAN")
@click.option("--text", "text_name", metavar="FILE", help="Terraform's text of the same plan, to print rewritten.")
@click.option("--config", metavar="FILE", multiple=True, help="Read only this rules file. Repeatable.")
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "markdown"]), default="text", help="Default: text."
)
@click.option("--detailed-exitcode", is_flag=True, help="Exit with 2 if changes are left after hiding.")
@click.option("--no-refresh", is_flag=True, help="The plan was made with -refresh=false.")
@click.pass_obj
def review(
    workdir: Workdir,
    plan_name: str,
    text_name: str | None,
    config: tuple[str, ...],
    form: str,
    detailed_exitcode: bool,
    no_refresh: bool,
) -> int:
    """Judge PLAN: a saved plan, its `show -json` output, or - for standard input."""
    if plan_name == text_name == "-":
        raise click.UsageError("only one of PLAN and --text can be standard input")
    rules, targets, stdout = load_rules(workdir, config), ReportTargets(), Output(1)
    text = read_text_input(text_name, workdir) if text_name else None
    prints_text = text is not None and form == "text"
    try:
        result = review_plan(read_plan_input(plan_name, workdir, refreshed=not no_refresh), rules)
        with expecting_plan_shape():
            if text is not None and mode() != "off":
                text = rewrite(result, PlanText(text), check_values=True)
            if form == "text":
                coloured = os.isatty(1) and not os.environ.get("NO_COLOR")
                output = draw_review(result, Style(coloured)) if text is None else text
            else:
                output = json_report(result) if form == "json" else markdown_report(result)
            if form == "markdown" or targets.file:
                write_reports(targets, result)
    except PlanError:
        stdout.write(encode(text or "") if prints_text else b"")
        raise
    stdout.write(encode(output))
    if result.plan.newer_format:
        warn(NEWER_FORMAT)
    if not detailed_exitcode:
        return 0
    return 1 if result.plan.errored else 2 if result.plan.applyable and not result.all_hidden else 0
