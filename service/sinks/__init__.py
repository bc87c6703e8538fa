"""The outputs: assignments, events and dead letters."""
