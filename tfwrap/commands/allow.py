"""`tfwrap allow`."""

import re
import sys
from dataclasses import dataclass
from typing import Any

import click

from tfwrap.errors import TfwrapError, printable, warn
from tfwrap.judge.judgement import judge
from tfwrap.proposals.duplicates import is_implied
from tfwrap.proposals.model import Doubt, Proposal, Table
from tfwrap.render.style import count
from tfwrap.render.table import print_table
from tfwrap.rules.discovery import unit_file, why_not_in_force
from tfwrap.rules.parse import read_rules
from tfwrap.rules.ruleset import RuleSet
from tfwrap.settings import load_rules
from tfwrap.terraform.workdir import Workdir
from tfwrap.wrap.inputs import read_plan_input


@dataclass(frozen=True)
class Options:
    address: str | None
    plan_name: str | None
    yes: bool
    reason: str | None
    dry_run: bool
    accept: tuple[str, ...]
    kind: str | None
    any_address: bool


@click.command(short_help="Write rules that hide the noise in the last plan")
@click.argument("address", required=False)
@click.option("--plan", "plan_name", metavar="FILE", help="Use this saved plan or JSON, not the last plan.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing; leave out what needs your word.")
@click.option("--reason", metavar="TEXT", help="Why the order does not matter. Shown with what is hidden.")
@click.option("--dry-run", is_flag=True, help="Print the rules and write nothing.")
@click.option("--accept", metavar="FIELD", multiple=True, help="Give your word for this field. Repeatable.")
@click.option(
    "--kind",
    type=click.Choice(["dropped", "injected"]),
    help="Hide the elements that ADDRESS gains or loses, as a provider bug. Needs --plan.",
)
@click.option("--any-address", is_flag=True, help="Let reorder rules cover every resource of the type.")
@click.pass_obj
def allow(workdir: Workdir, /, **given: Any) -> int:
    """Append the narrowest rules that hide the noise in a plan, or in its resource ADDRESS, to .tfwrap.toml."""
    options = Options(**given)
    if options.kind and not (options.address and options.plan_name):
        raise click.UsageError("--kind needs an ADDRESS and --plan FILE")
    path, rules = unit_file(workdir.path), load_rules(workdir)
    existing = [*rules.user_rules, *(read_rules(path).allow if path.exists() else ())]
    proposals = _proposals(workdir, rules, options)
    for proposal in proposals:
        if proposal.refusal:
            warn(f"cannot hide {proposal.address}: {proposal.refusal}")
    possible = [proposal for proposal in proposals if not proposal.refusal]
    new = [proposal for proposal in possible if not all(is_implied(table, existing) for table in proposal.tables)]
    if not new:
        if possible or not proposals:
            click.echo("Your rules already hide that." if possible else _nothing_to_allow(options))
        return int(bool(proposals) and not possible)

    picked = _pick(new, options)
    schemas = _schemas(workdir) if any(set(p.unchecked) - set(options.accept) for p in picked) else {}
    answers: dict[tuple[str, Doubt], bool] = {}
    vouched = [proposal for proposal in picked if _is_vouched_for(proposal, schemas, options, answers)]
    if vouched:
        _write(workdir, [t for t in _tables(vouched, options) if not is_implied(t, existing)], options)
    return int(len(vouched) < len(picked))


def _proposals(workdir: Workdir, rules: RuleSet, options: Options) -> list[Proposal]:
    from tfwrap.proposals.memory import recall_plan
    from tfwrap.proposals.propose import guess_kind, propose, propose_all

    if not options.plan_name:
        recalled = [proposal for proposal in recall_plan(workdir) if _is_meant(proposal.address, options.address)]
        if options.address and not recalled:
            raise TfwrapError(f"the last plan here showed no noise in {options.address}; other plans need --plan FILE")
        return recalled
    judgement = judge(read_plan_input(options.plan_name, workdir), rules)
    if not options.address:
        return propose_all(judgement, with_values=True)
    meant = [judgement.findings[c] for c in judgement.plan.changes if _is_meant(c.address, options.address)]
    if not meant:
        raise TfwrapError(f"the plan does not change {options.address}")
    return [propose(judgement.plan, f, rules, options.kind or guess_kind(f), with_values=True) for f in meant]


def _is_meant(address: str, wanted: str | None) -> bool:
    """As with -target, a resource stands for its instances and a module for its resources."""
    return wanted is None or address == wanted or address.startswith((wanted + "[", wanted + "."))


def _nothing_to_allow(options: Options) -> str:
    if options.plan_name:
        return "This plan shows no noise."
    return "No noise is on record here. Run `tfwrap plan` first, or give --plan FILE."


def _pick(proposals: list[Proposal], options: Options) -> list[Proposal]:
    rows = [[str(number), proposal.address, proposal.noise] for number, proposal in enumerate(proposals, 1)]
    print_table(None, ["", "resource", "noise in"], rows)
    if options.yes or options.address or len(proposals) == 1 or (options.dry_run and not sys.stdin.isatty()):
        return proposals

    def chosen(answer: str) -> list[Proposal]:
        if answer.strip().lower() in ("all", "none"):
            return proposals if answer.strip().lower() == "all" else []
        by_number = {row[0]: proposal for row, proposal in zip(rows, proposals, strict=True)}
        numbers = dict.fromkeys(re.split(r"[\s,]+", answer.strip()))
        if numbers.keys() - by_number.keys():
            raise click.BadParameter(f"give numbers from 1 to {len(proposals)}, all or none")
        return [by_number[number] for number in numbers]

    picked: list[Proposal] = click.prompt("Hide which? (numbers, all or none)", value_proc=chosen)
    return picked


def _schemas(workdir: Workdir) -> dict[str, Any]:
    from tfwrap.terraform.queries import provider_schemas
    from tfwrap.wrap.binary_access import terraform_in

    try:
        with terraform_in(workdir) as terraform:
            return provider_schemas(terraform)
    except TfwrapError as error:
        warn(f"cannot read the providers' schemas: {error}")
        return {}


def _is_vouched_for(
    proposal: Proposal, schemas: dict[str, Any], options: Options, answers: dict[tuple[str, Doubt], bool]
) -> bool:
    """`answers` spares the user the same question for each resource of a type."""
    from tfwrap.proposals.schema import schema_doubts

    stated = [table["attribute"] for table in proposal.tables if options.kind and "kind" in table]
    doubts = [
        d for d in (*proposal.doubts, *schema_doubts(proposal, schemas)) if d.field not in (*options.accept, *stated)
    ]
    if options.yes or (options.dry_run and not sys.stdin.isatty()):
        for doubt in doubts:
            warn(f"{proposal.address} needs your word: {doubt.why}. To give it, add --accept {doubt.field}")
        return not doubts
    for doubt in doubts:
        key = (proposal.address if any("kind" in table for table in proposal.tables) else proposal.type, doubt)
        if key not in answers:
            answers[key] = click.confirm(printable(f"{proposal.address}: {doubt.why}. Hide it all the same?"))
        if not answers[key]:
            return False
    return True


def _tables(proposals: list[Proposal], options: Options) -> list[Table]:
    tables: list[Table] = []
    for proposal in proposals:
        for table in proposal.tables:
            widened = options.any_address and "kind" not in table
            table = {key: value for key, value in table.items() if not (widened and key == "address")}
            tables += [table] if table not in tables else []
    return tables


def _write(workdir: Workdir, tables: list[Table], options: Options) -> None:
    from tfwrap.proposals.writer import append_rules, as_toml

    path, reason = unit_file(workdir.path), options.reason
    if reason is None and not (options.yes or options.dry_run) and sys.stdin.isatty():
        reason = click.prompt("Why is this harmless? (optional)", default="", show_default=False)
    # Bytes that are not UTF-8 cannot stand in TOML.
    tables = [table | ({"reason": reason.encode(errors="replace").decode()} if reason else {}) for table in tables]
    click.echo("\n".join(map(printable, as_toml(tables).split("\n"))))
    if options.dry_run:
        return
    if not options.yes and not click.confirm(f"Append to {path}?"):
        raise click.Abort
    append_rules(path, tables)
    click.echo(f"Added {count(len(tables), 'rule')} to {path}.")
    if reason := why_not_in_force(path):
        warn(reason)
