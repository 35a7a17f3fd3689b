"""What the existing rules already do for a proposal, and what is to change in the rules file."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from tfwrap.allow.model import OUTPUT_PREFIX, Proposal, Table
from tfwrap.allow.options import FLAGS, Options
from tfwrap.rules.model import Rule, RuleFile, fields_of
from tfwrap.rules.paths import literal_glob
from tfwrap.rules.ruleset import RuleSet

_SETS = ("computed", "read_only", "match")
_NOT_COPIED = ("folder", "apply_fails")


class Existing:
    """`own` is the file that `allow` writes. Its rules count even where that file is not in force."""

    def __init__(self, rules: RuleSet, own: RuleFile) -> None:
        path = Path(own.source).resolve()
        self._own = own
        self._rules = replace(rules, files=[own, *(f for f in rules.files if Path(f.source).resolve() != path)])

    def is_own(self, rule: Rule) -> bool:
        return rule.source == self._own.source

    def new_tables(self, proposal: Proposal) -> list[Table]:
        live = self._live(proposal)
        return [table for table in proposal.tables if not any(implies(rule, table) for rule in live)]

    def needed_by(self, proposal: Proposal) -> list[Rule]:
        """The rules that hide the change, or would together with its new tables."""
        return [
            rule
            for rule in self._live(proposal)
            if [rule.attribute, rule.kind] in proposal.relies_on or any(implies(rule, t) for t in proposal.tables)
        ]

    def lacking(self, proposal: Proposal, flag: str) -> list[Rule]:
        """Those of the needed rules on which `flag` must be set before it holds for the change."""
        needed = self.needed_by(proposal)
        flagged = [rule for rule in needed if getattr(rule, flag)]
        return [rule for rule in needed if not any(implies(other, as_table(rule)) for other in flagged)]

    def _live(self, proposal: Proposal) -> tuple[Rule, ...]:
        if proposal.type:
            return self._rules.for_resource(proposal.type, proposal.address, proposal.provider).live.allow
        return self._rules.for_output(proposal.address.removeprefix(OUTPUT_PREFIX)).live.allow


def implies(rule: Rule, table: Table) -> bool:
    """Whether the rule excuses all that the table would, in a change that both apply to."""
    form = table.get("form", [])
    return (
        (rule.attribute, rule.kind) == (table.get("attribute", ""), table.get("kind", "reorder"))
        and table.get("separator") in (None, rule.separator)
        and repr((rule.from_, rule.to)) == repr((table.get("from"), table.get("to")))
        and set(rule.form) == ({form} if isinstance(form, str) else set(form))
        and rule.zero_is_null >= table.get("zero_is_null", False)
        and all(item in getattr(rule, name) for name in _SETS for item in table.get(name, ()))
    )


def as_table(rule: Rule) -> Table:
    values = {name: (getattr(rule, part.name), part.default) for name, part in fields_of(Rule).items()}
    stated = {name: value for name, (value, default) in values.items() if repr(value) != repr(default)}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in stated.items()}


def pinned_copy(rule: Rule, proposal: Proposal) -> Table:
    """The rule, for this one resource."""
    table = {name: value for name, value in as_table(rule).items() if name not in (*_NOT_COPIED, "resource", "address")}
    return {"resource": proposal.type, "attribute": "", "address": literal_glob(proposal.address), **table}


@dataclass
class RulesEdit:
    existing: Existing
    options: Options
    flagged: dict[Rule, list[str]] = field(default_factory=dict)  # the file's rules that gain keys
    _tables: dict[str, Table] = field(default_factory=dict)

    @property
    def tables(self) -> list[Table]:
        return list(self._tables.values())

    def add(self, proposal: Proposal, flags: list[str], glob: str | None) -> None:
        """Hide the change under rules that all have the `flags`. A `glob` stands for its address in new rules."""
        tables = self.existing.new_tables(proposal)
        for rule in dict.fromkeys(rule for flag in flags for rule in self.existing.lacking(proposal, flag)):
            if self._may_change(rule, proposal, glob):
                wanted = {*self.flagged.get(rule, ()), *flags}
                self.flagged[rule] = [flag for flag in FLAGS if flag in wanted and not getattr(rule, flag)]
            else:
                tables.append(pinned_copy(rule, proposal))
        for table in tables:
            if self.options.any_address and "kind" not in table:
                table = {key: value for key, value in table.items() if key != "address"}
            elif glob:
                table = table | {"address": glob}
            self._tables.setdefault(repr(table), table)
            self._tables[repr(table)] = self._tables[repr(table)] | dict.fromkeys(flags, True)

    def _may_change(self, rule: Rule, proposal: Proposal, glob: str | None) -> bool:
        """A rule that also covers resources which the user has not named stays as it is."""
        wanted = self.options.address
        is_exact = rule.address in (literal_glob(proposal.address), glob or "")
        return self.existing.is_own(rule) and (is_exact or not wanted or self.options.any_address)
