"""Terraform's plan text, as spans that join up to the input."""
