"""Topics as a reader sees them: summaries, series, examples, events, search and groups."""
