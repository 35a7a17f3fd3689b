"""What is to change in the rules file, once the user has chosen."""

from dataclasses import dataclass, field

from tfwrap.proposals.existing import Existing, pinned_copy
from tfwrap.proposals.model import Proposal, Table
from tfwrap.proposals.options import FLAGS, Options
from tfwrap.rules.globs import literal_glob
from tfwrap.rules.model import Rule


@dataclass
class Edit:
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
