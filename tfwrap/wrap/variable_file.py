"""Handing a plan's variables to another plan, so that nobody is asked twice."""

from collections.abc import Mapping
from pathlib import Path

from tfwrap.plan.values import Value, to_json
from tfwrap.terraform.state_copy import exact_json


def write_variable_file(values: Mapping[str, Value], folder: Path) -> list[str]:
    """Write the values into the private `folder`, and return the flags that give them to Terraform."""
    if not values:
        return []
    path = folder / "variables.tfvars.json"
    path.write_text(exact_json({name: to_json(value) for name, value in values.items()}), encoding="ascii")
    return [f"-var-file={path}"]
