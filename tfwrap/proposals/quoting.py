"""Values as a rule states them. Nothing else in `allow` copies a value, and no sensitive one gets past here."""

import re
from decimal import Decimal
from typing import Any

from tfwrap.plan.values import Document, Flag, Secret, Unknown, Value, Verbatim, walk
from tfwrap.proof.patterns import match_text
from tfwrap.proposals.drafts import Spot
from tfwrap.proposals.model import RefusalError
from tfwrap.rules.globs import literal_glob

_FRACTION = re.compile(r"-?(0|[1-9]\d*)\.\d+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def exact_value(value: Value, spot: Spot) -> Any:
    """For `from` and `to`; None stands for null. Raises RefusalError if no rule may or can state the value."""
    _check(value, spot)
    return _as_toml(value, spot)


def exact_pattern(value: Value, spot: Spot) -> str | dict[str, str]:
    """For `match`. Raises RefusalError if no rule may state the value."""
    _check(value, spot)
    if isinstance(value, dict):
        return {name: literal_glob(match_text(item)) for name, item in value.items()}
    return literal_glob(match_text(value))


def _check(value: Value, spot: Spot) -> None:
    items = list(walk(value))
    if spot.is_secret or any(isinstance(item, Secret) for item in items):
        raise RefusalError(f"what changes in {spot.name} is sensitive, and a rule would quote it")
    if any(isinstance(item, Unknown) for item in items):
        raise RefusalError(f"what changes in {spot.name} is partly unknown, so no rule can state it")
    texts = (text for item in items for text in (item if isinstance(item, dict) else [item]))
    if any(isinstance(text, str) and _SURROGATE.search(text) for text in texts):
        raise _unwritable(spot)


def _as_toml(value: Value, spot: Spot) -> Any:
    if isinstance(value, dict):
        return {name: _as_toml(item, spot) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        if None in value:
            raise _unwritable(spot)
        return [_as_toml(item, spot) for item in value]
    if isinstance(value, Verbatim):
        if not _FRACTION.fullmatch(value.text):
            raise _unwritable(spot)
        return Decimal(value.text)
    return value.text if isinstance(value, Document) else bool(value) if isinstance(value, Flag) else value


def _unwritable(spot: Spot) -> RefusalError:
    return RefusalError(f"what changes in {spot.name} cannot be written in TOML")
