"""Side plans: those that tfwrap makes for its own use, beside the one that the user sees."""
