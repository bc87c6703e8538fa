"""Model selection: merging, splitting and the search for epsilon."""
