"""A plan, as the changes that it holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property

from tfwrap.address import without_instance_keys
from tfwrap.plan.changed_values import ChangedValues
from tfwrap.plan.configuration import Configuration, paths_set_in, references_in
from tfwrap.plan.values import FieldPath, Value

_REPLACEMENTS = (("delete", "create"), ("create", "delete"))


@dataclass(frozen=True, eq=False, kw_only=True)
class Change:
    """A pending change to a resource, a resource's drift, or a change to an output.

    An output has the mode "output", its name as its address, and one attribute of that name.
    """

    address: str
    steps: tuple[str, ...]  # Terraform's actions, such as ("delete", "create")
    read_values: Callable[[], ChangedValues] = field(repr=False)
    has_unknowns: bool = False
    mode: str = "managed"
    module: str = ""  # the module instance's address
    type: str = ""
    name: str = ""
    index: str | int | None = None
    provider: str = ""
    deposed: str | None = None
    moved_from: str | None = None
    imported: bool = False
    tainted: bool = False
    identity_changes: bool = False
    triggers_action: bool = False
    replace_paths: tuple[FieldPath, ...] = ()
    is_drift: bool = False
    is_excerpt: bool = False  # drift with differences left out of a list, of which Terraform may print more

    @property
    def action(self) -> str:
        return "replace" if self.steps in _REPLACEMENTS else "-".join(self.steps)

    @property
    def has_both_sides(self) -> bool:
        return self.action in ("update", "replace")

    @property
    def is_output(self) -> bool:
        return self.mode == "output"

    @property
    def full_address(self) -> str:
        """The address, with `output.` before an output's name."""
        return f"output.{self.address}" if self.is_output else self.address

    @property
    def key(self) -> tuple[str, str, str | None]:
        """Tells the change from all others in its plan, and finds it in another plan."""
        return self.mode, self.address, self.deposed

    @cached_property
    def resource(self) -> str:
        """The address without instance keys, as the configuration has it."""
        return self.full_address if self.is_output else without_instance_keys(self.address)

    @cached_property
    def values(self) -> ChangedValues:
        """Read on first use. Raises PlanError if a value is nested too deeply."""
        return self.read_values()

    def same_as(self, other: Change) -> bool:
        """Whether the two changes, from different plans, do the same to the same object."""
        names = [part.name for part in fields(self) if part.repr]
        return all(getattr(self, name) == getattr(other, name) for name in (*names, "values"))


@dataclass(frozen=True)
class Check:
    """The conditions of one resource instance, output, variable or check block that the plan has visited."""

    address: str
    status: str  # "pass", "fail", "error", or "unknown" if they are checked during apply
    problems: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    configuration: Configuration
    changes: list[Change]
    outputs: list[Change]
    drift: list[Change]  # only the resources and attributes that Terraform's text shows
    applyable: bool  # whether `plan -detailed-exitcode` gave 2
    refresh_only: bool = False
    refreshed: bool = True  # False for a plan made with `-refresh=false`
    errored: bool = False
    newer_format: bool = False
    invocations: tuple[str, ...] = ()  # the address of each action to invoke
    deferred: tuple[str, ...] = ()  # the address of each deferred change
    relevant: frozenset[str] = frozenset()  # the resources whose attributes feed some change
    read_checks: Callable[[], list[Check]] = list
    read_variables: Callable[[], dict[str, Value]] = dict

    def dependencies(self, change: Change) -> set[str] | None:
        """Addresses, without instance keys, that include every resource which can feed the change. None: any can."""
        recorded = self.configuration.recorded_dependencies(change.address)
        if recorded is None or not self.refreshed:
            return None
        direct = references_in(self.configuration.body(change.resource) or {})
        return {*recorded, *(without_instance_keys(f"{change.module}.{target}").lstrip(".") for target in direct)}

    def configured_paths(self, change: Change) -> set[FieldPath]:
        """The fields that the plan shows the configuration setting."""
        return set(paths_set_in(self.configuration.body(change.resource) or {}))
