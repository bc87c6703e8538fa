"""The wire formats. Each is a struct of the fields that are used; the parser skips the rest."""
