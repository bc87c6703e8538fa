"""A simulated feed."""
