"""A typed model of a plan, and its readers. No raw JSON leaves this package."""
