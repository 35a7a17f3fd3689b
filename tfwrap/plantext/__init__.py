"""Terraform's plan text, as spans that join up to the input."""

import re

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
