"""`tfwrap review`."""

import os

import click

from tfwrap.errors import PlanError, warn
from tfwrap.garbage import no_garbage_collection
from tfwrap.judge.judgement import judge
from tfwrap.plan.json_reader import NEWER_FORMAT
from tfwrap.plantext.text import PlanText
from tfwrap.render.json_report import json_report
from tfwrap.render.markdown import markdown_report
from tfwrap.render.style import Style
from tfwrap.render.terminal import draw_report, rewrite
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
        with no_garbage_collection():
            plan = read_plan_input(plan_name, workdir, refreshed=not no_refresh)
            parsed = PlanText(text) if text is not None and mode() != "off" else None
            result = judge(plan, rules, parsed, check_values=True)
            if form == "text" and text is not None:
                output = rewrite(result.report, parsed) if parsed else text
            elif form == "text":
                output = draw_report(result.report, Style(os.isatty(1) and not os.environ.get("NO_COLOR")))
            else:
                output = json_report(result.report) if form == "json" else markdown_report(result.report, parsed)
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
    return result.report.exit_code
