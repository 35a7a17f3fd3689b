"""Running the real binary: its arguments, signals, streams and working directory."""
