"""Whether users can set a field, by the provider's schema."""

from collections.abc import Sequence
from typing import Any

from tfwrap.proposals.model import Doubt, Proposal
from tfwrap.rules.paths import read_path


def stale_paths(proposal: Proposal) -> list[str]:
    return [path for table in proposal.tables for path in table.get("read_only", ())]


def schema_refusal(proposal: Proposal, schemas: dict[str, Any]) -> str | None:
    """Nobody's word makes a field `read_only`: if it can be set, apply sends the value that stayed behind."""
    block = _block(proposal, schemas)
    for path in stale_paths(proposal):
        if block is None:
            return f"{path} stays at its index, and no provider schema here shows that users cannot set it"
        if not is_read_only(block, read_path(path)):
            return f"{path} stays at its index, and users can set it, so apply sends it; `tfwrap fix` can end a reorder"
    return None


def schema_doubts(proposal: Proposal, schemas: dict[str, Any]) -> list[Doubt]:
    """One for each `computed` path that the schema does not show to be the provider's alone."""
    block = _block(proposal, schemas)
    if block is None:
        paths, why = proposal.unchecked, "no provider schema here shows that users cannot set it"
    else:
        paths = [path for path in proposal.unchecked if not is_read_only(block, read_path(path))]
        why = "users can set it, so the provider may change its value"
    return [Doubt(path, f"{path} turns unknown, and {why}") for path in paths]


def is_read_only(block: dict[str, Any], steps: Sequence[str | None]) -> bool:
    name, *rest = steps
    if attribute := block.get("attributes", {}).get(name):
        if not (attribute.get("optional") or attribute.get("required")):
            return True
        inner = attribute.get("nested_type")
        if inner and inner.get("nesting_mode") == "map":  # The next step is a key of the user's.
            rest = rest[1:]
    else:
        inner = block.get("block_types", {}).get(name, {}).get("block")
    return bool(inner and rest and is_read_only(inner, rest))


def _block(proposal: Proposal, schemas: dict[str, Any]) -> dict[str, Any] | None:
    resource = (schemas.get(proposal.provider) or {}).get("resource_schemas", {}).get(proposal.type)
    return dict(resource["block"]) if resource else None
