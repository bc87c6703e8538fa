"""The online model, its state and its topic registry."""
