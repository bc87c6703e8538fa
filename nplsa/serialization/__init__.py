"""The checkpoint format: its envelope, its stored schema and its migrations."""
