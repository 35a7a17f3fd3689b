"""Working out rules from a noisy plan, for `tfwrap allow`."""
