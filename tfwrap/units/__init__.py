"""Units, the folders that Terraform plans in: their rule files, their plans and their reports."""
