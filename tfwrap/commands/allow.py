"""`tfwrap allow`."""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from tfwrap.allow.existing import Existing, RulesEdit
from tfwrap.allow.model import Doubt, KnockOns, Proposal, Survey
from tfwrap.allow.noise_source import NoiseSource
from tfwrap.allow.options import FLAGS, KNOCK_ON, SKIP_APPLY, Options
from tfwrap.allow.read_only import schema_doubts, schema_refusal, stale_paths
from tfwrap.allow.writer import edit_rules
from tfwrap.commands.dialogue import Dialogue, say, show_rules, tell
from tfwrap.commands.flags import TakesPlanArguments, plan_invocation
from tfwrap.process.workdir import Workdir
from tfwrap.render.style import count
from tfwrap.rules.kinds import KINDS, SAME_MEANING_KINDS
from tfwrap.rules.model import RuleFile
from tfwrap.rules.parse import read_rules
from tfwrap.units.rule_files import unit_file, why_not_in_force
from tfwrap.units.rule_loading import for_unit, load_rules
from tfwrap.units.unit import find_unit


@click.command(cls=TakesPlanArguments, short_help="Write rules that hide the noise in the last plan")
@click.argument("address", required=False)
@click.option("--plan", "plan_name", metavar="FILE", help="Use this saved plan or JSON, not the last plan.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing; leave out what needs your word.")
@click.option("--reason", metavar="TEXT", help="Why the noise is harmless. Shown with what is hidden.")
@click.option("--dry-run", is_flag=True, help="Print the rules and write nothing.")
@click.option("--accept", metavar="FIELD", multiple=True, help="Give your word for this field. Repeatable.")
@click.option(
    "--kind",
    type=click.Choice([kind for kind in KINDS if kind != "reorder"]),
    help="Give your word that ADDRESS shows a provider bug of this kind.",
)
@click.option("--any-address", is_flag=True, help="Let reorder rules cover every resource of the type.")
@click.option("--knock-on", is_flag=True, help="Also hide what is pending only because of the noise.")
@click.option("--skip-apply", is_flag=True, help="Leave what is hidden out of apply.")
@click.pass_obj
def allow(workdir: Workdir, /, plan_name: str | None, plan_arguments: list[str], **given: Any) -> int:
    """Append the narrowest rules that hide the noise in a plan to .tfwrap.toml.

    In a resource that ADDRESS names, any in-place update can be taken for a provider bug, on your word.
    """
    options = Options(**given)
    if options.kind and not options.address:
        raise click.UsageError("--kind needs an ADDRESS")
    if plan_name and plan_arguments:
        raise click.UsageError("--plan names a plan that is made already, so no arguments can follow `--`")
    (path, folder), rules = unit_file(workdir.path), load_rules(workdir)
    own = for_unit(read_rules(path), path, find_unit(workdir.path).folder) if path.exists() else RuleFile(str(path))
    existing, dialogue = Existing(rules, own), Dialogue(options)
    parse = partial(plan_invocation, "allow", may_only_refresh=True)
    source = NoiseSource(workdir, rules, existing, plan_name, plan_arguments, parse)
    found = source.survey(options.address, options.kind)
    if not found or not found.proposals:
        say(_nothing_to_allow(found, options, "This plan" if source.is_given else "The last plan"))
        return int(bool(options.address))

    possible = _possible(found.proposals, source, options)
    wanting = [p for p in possible if p.lacks_values or existing.new_tables(p) or _lacks_flags(p, existing, options)]
    listed = {proposal.address for proposal in wanting}
    settled = [proposal for proposal in possible if proposal.address not in listed]
    if settled and not wanting:
        say("Your rules already hide that.")
    picked = dialogue.pick(wanting) if wanting else []
    vouched = _vouched(picked, source, dialogue, options)
    if vouched or not wanting:
        _write(path, folder, _edit(vouched, settled, found.knock_ons, existing, dialogue, options), dialogue, options)
    return int(len(vouched) < len(picked) or not possible)


def _nothing_to_allow(found: Survey | None, options: Options, plan: str) -> str:
    if found is None:
        return "No noise is on record here. Run `tfwrap plan` first, or give --plan FILE."
    verdict = (
        f"{plan} shows no noise{f' in {options.address}' if options.address else ''}, so there is nothing to allow."
    )
    if not found.other_updates:
        return verdict
    example = shlex.join(["tfwrap", "allow", found.other_updates[0]])
    return f"{verdict} If an update returns on every plan, name its resource, as in `{example}`."


def _possible(proposals: list[Proposal], source: NoiseSource, options: Options) -> list[Proposal]:
    """Says why each of the others cannot be hidden as asked."""
    possible = []
    for proposal in proposals:
        if refusal := proposal.refusal or (stale_paths(proposal) and schema_refusal(proposal, source.schemas)):
            tell(f"cannot hide {proposal.address}: {refusal}")
        elif proposal.waits and not options.knock_on:
            tell(f"{proposal.address} also waits on other noise, so only a second plan can hide it: add --knock-on")
        elif options.skip_apply and proposal.type and not _means_the_same(proposal):
            tell(f"cannot leave {proposal.address} out of apply: what differs in {proposal.noise} may have a meaning")
        else:
            possible.append(proposal)
    return possible


def _means_the_same(proposal: Proposal) -> bool:
    kinds = [table.get("kind", "reorder") for table in proposal.tables] + [kind for _, kind in proposal.relies_on]
    return not proposal.lacks_values and set(kinds) <= set(SAME_MEANING_KINDS)


def _lacks_flags(proposal: Proposal, existing: Existing, options: Options) -> bool:
    return bool(proposal.type) and any(existing.lacking(proposal, flag) for flag in options.flags)


def _vouched(picked: list[Proposal], source: NoiseSource, dialogue: Dialogue, options: Options) -> list[Proposal]:
    def open_doubts(proposal: Proposal) -> list[Doubt]:
        if not (proposal.lacks_values or source.existing.new_tables(proposal)):
            return []
        unchecked = [path for path in proposal.unchecked if not options.gives_word(Doubt(path, ""))]
        by_schema = schema_doubts(replace(proposal, unchecked=unchecked), source.schemas) if unchecked else []
        return [doubt for doubt in (*proposal.doubts, *by_schema) if not options.gives_word(doubt)]

    # A new plan is made only for rules that can get the user's word.
    hopeful = [p for p in picked if options.asks or dialogue.has_word(p, open_doubts(p))]
    complete = _possible(source.with_values(hopeful), source, options)
    return [proposal for proposal in complete if dialogue.has_word(proposal, open_doubts(proposal))]


def _edit(
    vouched: list[Proposal],
    settled: list[Proposal],
    knock_ons: list[KnockOns],
    existing: Existing,
    dialogue: Dialogue,
    options: Options,
) -> RulesEdit:
    """`settled` are hidden already, and may still gain a key."""

    def without(flag: str) -> list[Proposal]:
        resources = [] if flag in options.flags else [p for p in (*vouched, *settled) if p.type]
        return [p for p in resources if existing.new_tables(p) or existing.lacking(p, flag)]

    globs = dialogue.globs(vouched)
    chosen = {
        KNOCK_ON: {proposal.address for proposal in dialogue.knock_on_causes(without(KNOCK_ON), knock_ons)},
        SKIP_APPLY: {p.address for p in dialogue.to_skip(list(filter(_means_the_same, without(SKIP_APPLY))))},
    }
    edit = RulesEdit(existing, options)
    for proposal in (*vouched, *settled):
        flags = [
            flag for flag in FLAGS if proposal.type and (flag in options.flags or proposal.address in chosen[flag])
        ]
        edit.add(proposal, flags, globs.get(proposal.address))
    return edit


def _write(path: Path, folder: str | None, edit: RulesEdit, dialogue: Dialogue, options: Options) -> None:
    tables = [table | {"folder": folder} if folder else table for table in dialogue.with_reasons(edit.tables)]
    if not (tables or edit.flagged):
        return
    if tables:
        show_rules(tables)
    for rule, flags in edit.flagged.items():
        gains = " and ".join(f"{flag} = true" for flag in flags)
        say(f"Rule {rule.number} ({rule.address or rule.resource}, {rule.attribute}) gains {gains}.")
    if options.dry_run:
        return
    if not options.yes and not click.confirm(f"{'Write' if edit.flagged else 'Append'} to {path}?"):
        raise click.Abort
    edit_rules(path, tables, {rule.number: flags for rule, flags in edit.flagged.items()})
    if tables:
        say(f"Added {count(len(tables), 'rule')} to {path}.")
    if edit.flagged:
        say(f"Changed {count(len(edit.flagged), 'rule')} in {path}.")
    if reason := why_not_in_force(path):
        tell(reason)
