"""From a plan and the rules to a Report: the proof first, then the alignment."""
