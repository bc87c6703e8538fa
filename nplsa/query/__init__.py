"""Read-only queries on a snapshot: one implementation for HTTP, the terminal and reports."""
