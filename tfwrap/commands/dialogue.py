"""The questions that `allow` asks, and what it says instead where it may not ask."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence

import click

from tfwrap.address import EVERY_KEY
from tfwrap.allow.addresses import same_noise, widened
from tfwrap.allow.model import Doubt, KnockOns, Proposal, Table
from tfwrap.allow.options import Options
from tfwrap.allow.writer import as_toml
from tfwrap.errors import printable, warn
from tfwrap.render.style import count, listing, print_table, wrap

MOST_NAMES = 12


class Dialogue:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._answers: dict[tuple[str, Doubt], bool] = {}

    def pick(self, proposals: list[Proposal]) -> list[Proposal]:
        rows = [[str(number), p.address, p.noise + " (hidden)" * p.is_hidden] for number, p in enumerate(proposals, 1)]
        _print_rows(rows)
        if not self._options.asks or self._options.address or len(proposals) == 1:
            return proposals
        question = "Hide which? (numbers, a range such as 1-3, all or none)"
        numbers: list[int] = click.prompt(question, value_proc=lambda answer: _numbers(answer, len(proposals)))
        return [proposals[number - 1] for number in numbers]

    def has_word(self, proposal: Proposal, doubts: list[Doubt]) -> bool:
        """Whether the user vouches for all the doubts. No question is asked twice for one type and rule."""
        for doubt in doubts if not self._options.asks else ():
            accept = f"--accept {shlex.quote(doubt.field)}"
            tell(f"{proposal.address} needs your word: {doubt.why}. To give it, add {accept}")
        if not self._options.asks:
            return not doubts
        is_bug = any(doubt.kind for doubt in doubts)
        subject = proposal.address if is_bug else proposal.type
        if is_bug:
            show_rules(proposal.tables)
        for doubt in doubts:
            if (subject, doubt) not in self._answers:
                say(f"{proposal.address}: {doubt.why}.")
                self._answers[subject, doubt] = _confirm("Hide it all the same?")
            if not self._answers[subject, doubt]:
                return False
        return True

    def knock_on_causes(self, proposals: list[Proposal], knock_ons: list[KnockOns]) -> list[Proposal]:
        """Name what the proposals leave pending. Returns the causes, if the user wants that hidden too."""
        by_address = {proposal.address: proposal for proposal in proposals}
        groups = [group for group in knock_ons if not by_address.keys().isdisjoint(group.causes)]
        if not groups:
            return []
        causes = list(dict.fromkeys(cause for group in groups for cause in group.causes if cause in by_address))
        waiting = [address for group in groups for address in group.waiting]
        effect = f"noise in {listing(causes, 2)} may leave {count(len(waiting), 'knock-on')} in view:"
        if not self._options.offers:
            advice = "With knock_on, a second plan hides those that only follow from it: add --knock-on"
            tell(f"the {effect} {listing(waiting, MOST_NAMES)}. {advice}")
            return []
        say(f"The {effect}")
        _list(waiting)
        say(
            "With knock_on, a second plan finds those that only follow from the noise, and hides them."
            " Apply still sends them."
        )
        return [by_address[cause] for cause in causes] if _confirm("Set knock_on?") else []

    def to_skip(self, proposals: list[Proposal]) -> list[Proposal]:
        """Those whose update the API rejects, if the user wants them left out of apply."""
        failing = [proposal for proposal in proposals if proposal.apply_fails]
        if not failing:
            return []
        fact = f"catalog says that the API rejects the update of {listing([p.address for p in failing], 3)}"
        if not self._options.offers:
            tell(f"the {fact}. To leave it out of apply with skip_apply, add --skip-apply")
            return []
        say(f"The {fact}. With skip_apply, apply leaves it out.")
        return failing if _confirm("Set skip_apply?") else []

    def globs(self, proposals: list[Proposal]) -> dict[str, str]:
        """The addresses whose rules are to cover other instances too, each with its glob."""
        wanted = self._options.address or ""
        if EVERY_KEY in wanted:
            return {proposal.address: widened(proposal.address, wanted) for proposal in proposals if proposal.type}
        globs: dict[str, str] = {}
        for glob, group in same_noise([] if self._options.any_address else proposals):
            fact = f"{len(group)} instances of {glob} have the same noise."
            if not self._options.offers:
                say(f"{fact} For one rule that covers all, give {shlex.quote(glob)} as the address.\n")
                continue
            say(fact)
            if _confirm("Cover all its instances with one rule, later ones too?"):
                globs |= dict.fromkeys((proposal.address for proposal in group), glob)
        return globs

    def with_reasons(self, tables: list[Table]) -> list[Table]:
        """A copy of an existing rule keeps its reason, unless --reason gives another."""
        reason = self._options.reason
        bare = [table for table in tables if "reason" not in table]
        if reason is not None or not bare or self._options.dry_run or not self._options.offers:
            return [_with_reason(table, reason) for table in tables]
        reason = _ask("Why is this harmless? (optional" + '; "each" asks for each rule' * (len(bare) > 1) + ")")
        each = len(bare) > 1 and reason.lower() == "each"
        tables = [t if "reason" in t else _with_reason(t, _reason_for(t) if each else reason) for t in tables]
        click.echo()
        return tables


def show_rules(tables: list[Table]) -> None:
    click.echo("\n".join(map(printable, as_toml(tables).split("\n"))))


def say(text: str) -> None:
    """A paragraph on stdout. In a pipe it stays on one line, for grep."""
    body = printable(text.rstrip("\n"))
    click.echo("\n".join(wrap(body, _columns() - 1) if os.isatty(1) else [body]) + "\n" * text.endswith("\n"))


def tell(text: str) -> None:
    """A warning that breaks between words on a terminal."""
    first, *rest = wrap(printable(text), _columns() - len("tfwrap: ") - 1) if os.isatty(2) else [text]
    warn(first)
    for line in rest:
        click.echo(" " * len("tfwrap: ") + line, err=True)


def _columns() -> int:
    return shutil.get_terminal_size().columns


def _print_rows(rows: list[list[str]]) -> None:
    """Where the columns do not fit, the fields go under the address, which then stays whole."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if not os.isatty(1) or sum(widths) + 2 * len(widths) <= _columns():
        print_table(None, ["", "resource", "noise in"], rows)
        return
    for number, address, noise in rows:
        click.echo(f" {number:>{widths[0]}}  {printable(address)}")
        for line in wrap(printable(f"in {noise}"), _columns() - widths[0] - 6):
            click.echo(" " * (widths[0] + 5) + line)
    click.echo()


def _list(names: Sequence[str]) -> None:
    rest = len(names) - MOST_NAMES
    for line in [*names[:MOST_NAMES], *[f"and {rest} more"] * (rest > 0)]:
        click.echo(f"  {printable(line)}")


def _confirm(question: str) -> bool:
    answer = click.confirm(question)
    click.echo()
    return answer


def _ask(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False)).strip()


def _reason_for(table: Table) -> str:
    subject = table.get("address") or table.get("resource") or f"output.{table['output']}"
    say(", ".join(filter(None, [subject, table.get("attribute"), table.get("kind")])))
    return _ask("  Reason")


def _with_reason(table: Table, reason: str | None) -> Table:
    # Bytes that are not UTF-8 cannot stand in TOML.
    return table | {"reason": reason.encode(errors="replace").decode()} if reason else table


def _numbers(answer: str, most: int) -> list[int]:
    words = re.sub(r"\s*-\s*", "-", answer.lower()).replace(",", " ").split()
    if words in (["all"], ["none"]):
        return list(range(1, most + 1)) if words == ["all"] else []
    numbers: list[int] = []
    for word in words or [""]:
        span = re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", word)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= most:
            raise click.BadParameter(f"give numbers or ranges from 1 to {most}, all or none")
        numbers += range(first, last + 1)
    return list(dict.fromkeys(numbers))
