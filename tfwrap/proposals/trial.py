"""Judging one resource under rules that are not written yet."""

from dataclasses import replace

from tfwrap.errors import RulesError
from tfwrap.judge.findings import Finding, find
from tfwrap.judge.items import item_for
from tfwrap.judge.judgement import selection_for
from tfwrap.plan.model import Plan
from tfwrap.plan.values import Origin, Path, Secret, Unknown, Value, walk
from tfwrap.proof.decide import decide_alone
from tfwrap.proposals.model import Table
from tfwrap.render.notes import obstacle_text
from tfwrap.rules.globs import literal_glob
from tfwrap.rules.parse import rules_from_document
from tfwrap.rules.ruleset import RuleSet

REAL_CHANGE = "it holds a real change"


class RefusalError(Exception):
    """No rule may hide the resource. The message says why, and holds no value."""


class Trial:
    def __init__(self, plan: Plan, finding: Finding, rules: RuleSet) -> None:
        self._plan = plan
        self._finding = finding
        self._rules = replace(rules, may_hide=True)

    def unknown_paths(self) -> list[Path]:
        sides = self._finding.change.values
        for name, value in sides.after.items():
            if _unknown_inside_secret(value):
                raise RefusalError(f"part of the sensitive value {name} is unknown, and a rule would reveal its path")
        for path, origins in sides.unknowns.items():
            if Origin.CONFIGURATION in origins:
                raise RefusalError(f"the configuration sets {'.'.join(path)} to a value that is not known yet")
        return sorted(sides.unknowns)

    def probe(self, unknown: list[Path], separators: dict[Path, str]) -> Finding:
        """The finding if every unknown is computed and every zero is null."""
        paths = {rule_path(found.diff.steps) for found in self._finding.lists} | separators.keys()
        computed = [".".join(path) for path in unknown]
        tables: list[Table] = [
            {"attribute": _lenient(path), "zero_is_null": True, "computed": computed}
            | ({"separator": separators[path]} if path in separators else {})
            for path in sorted(paths)
        ]
        return self._judge(tables)

    def narrowest(self, tables: list[Table]) -> list[Table]:
        """The tables, pinned to the address, without any table or `zero_is_null` that hiding does not need."""
        finding = self._judge(tables)
        if not finding.excuses:
            obstacle = item_for(finding, may_hide=True, with_created=False).obstacle
            raise RefusalError(obstacle_text(obstacle) if obstacle else real_change_in(finding) or REAL_CHANGE)
        for table in list(tables):
            strict = {key: value for key, value in table.items() if key != "zero_is_null"}
            for instead in ([], [strict]):
                candidate = [new for old in tables for new in (instead if old is table else [old])]
                if self._judge(candidate).excuses:
                    tables = candidate
                    break
        return [self._pinned(table) for table in tables]

    def _pinned(self, table: Table) -> Table:
        change = self._finding.change
        return {
            "resource": change.type,
            "attribute": table["attribute"],
            "address": literal_glob(change.address),
            **table,
        }

    def _judge(self, tables: list[Table]) -> Finding:
        try:
            proposed = rules_from_document({"allow": [self._pinned(table) for table in tables]}, "the proposal")
        except RulesError:
            raise RefusalError("a field's name cannot be written as a rule's path") from None
        rules = replace(self._rules, files=[*self._rules.files, proposed])
        change = self._finding.change
        selection = selection_for(change, rules)
        return find(self._plan, change, selection, decide_alone(self._plan, change, selection.live))


def rule_path(steps: tuple[str | None, ...]) -> Path:
    return tuple("*" if step is None else step for step in steps)


def _lenient(path: Path) -> str:
    return ".".join(step if step.strip() == step and step and not set(step) & set("*[") else "*" for step in path)


def real_change_in(finding: Finding) -> str | None:
    """The refusal that names the attributes with a real change; None if there is none."""
    changed = [name for name, diff in finding.diff.fields.items() if diff.real] if finding.diff else []
    return f"{REAL_CHANGE}, in {', '.join(changed)}" if changed else None


def _unknown_inside_secret(value: Value) -> bool:
    secrets = (item.value for item in walk(value) if isinstance(item, Secret) and not isinstance(item.value, Unknown))
    return any(isinstance(item, Unknown) for secret in secrets for item in walk(secret))
