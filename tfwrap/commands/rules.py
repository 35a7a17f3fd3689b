"""`tfwrap rules`."""

from pathlib import Path

import click

from tfwrap.render.table import print_table
from tfwrap.rules.builtin import provider_catalog, providers
from tfwrap.rules.findings import Review
from tfwrap.rules.model import Entry, Rule
from tfwrap.rules.ruleset import RuleSet, Standing, Status
from tfwrap.rules.verdicts import review_plan
from tfwrap.settings import load_rules
from tfwrap.terraform.workdir import Workdir
from tfwrap.wrap.inputs import read_plan_input

SCHEMA = Path(__file__).parent.parent / "rules" / "schema.json"


@click.command(short_help="List the rules in force and where each comes from")
@click.option("--plan", "plan_name", metavar="FILE", help="Flag the rules that this plan does not use.")
@click.option("--config", metavar="FILE", multiple=True, help="Read only this rules file. Repeatable.")
@click.option("--catalog", "with_catalog", is_flag=True, help="List the whole built-in catalog too.")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of a rules file instead.")
@click.pass_obj
def rules(workdir: Workdir, plan_name: str | None, config: tuple[str, ...], with_catalog: bool, schema: bool) -> None:
    """List the rules in force, and flag expired, outgrown and unused ones."""
    if schema:
        click.echo(SCHEMA.read_bytes(), nl=False)
        return
    ruleset = load_rules(workdir, config)
    review = review_plan(read_plan_input(plan_name, workdir), ruleset) if plan_name else None
    used = _used(review) if review else None
    catalog = [
        entry for name in providers() for file in [provider_catalog(name)] for entry in (*file.allow, *file.ordered)
    ]

    sections = {file.source: [*file.allow, *file.ordered] for file in ruleset.files}
    sections["built-in catalog"] = [entry for entry in catalog if with_catalog or entry in (used or ())]
    for source, entries in sections.items():
        if entries:
            rows = [_row(entry, ruleset, used) for entry in entries]
            print_table(source, ["rule", "list", "status", "reason"], rows)
    if not any(file.allow or file.ordered for file in ruleset.files):
        click.echo("You have no rules here. After a noisy plan, `tfwrap allow` writes some.")
    hint = "" if with_catalog else " `tfwrap rules --catalog` lists them."
    click.echo(f'The built-in catalog has {len(catalog)} entries, and is set to "{ruleset.catalog_mode}".{hint}')


def _used(review: Review) -> dict[Entry, Standing | None]:
    """The entries that bear on noise in the plan, each as it stands for that resource's provider."""
    used: dict[Entry, Standing | None] = {}
    for finding in (*review.resources, *review.drift):
        for found in finding.noisy_lists:
            used |= {standing.rule: standing for standing in finding.coverage.on(found.diff.place)}
            if found.diff.moved and (entry := finding.coverage.ordered_entry(found.diff.place)):
                used[entry] = None
    return used


def _row(entry: Entry, ruleset: RuleSet, used: dict[Entry, Standing | None] | None) -> list[str]:
    target = f"{entry.resource} {entry.attribute}"
    unused = ["unused in this plan"] if used is not None and entry not in used and not entry.built_in else []
    if not isinstance(entry, Rule):
        return [f"ordered {entry.number}", target, "; ".join(["order matters", *unused]), entry.reason]
    standing = (used or {}).get(entry) or ruleset.standing_without_plan(entry)
    target += f" in {entry.address}" if entry.address else ""
    return [f"allow {entry.number}", target, "; ".join([*_status(standing), *unused]), entry.reason]


def _status(standing: Standing) -> list[str]:
    rule = standing.rule
    if standing.status is Status.EXPIRED:
        return [str(standing.remark)]
    if standing.status is Status.OUTGROWN:
        return [f"outgrown: {standing.remark}"]
    effect = ("hides " if standing.live else "annotates ") + ("reorders" if not rule.match else f"{rule.kind} elements")
    details = {
        f"until {rule.until}": rule.until,
        f"provider {rule.provider_version}": rule.provider_version,
        "locked version unknown": rule.provider_version and not standing.locked and not rule.built_in,
        "skips apply": rule.skip_apply,
    }
    return [effect, *(detail for detail, holds in details.items() if holds)]
