"""One run of plan, apply or show, from Terraform's start to the last report."""
