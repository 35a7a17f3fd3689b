"""What tfwrap found in a plan, as plain data without secrets. Every format is drawn from it."""
