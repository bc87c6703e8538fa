"""The source for Bluesky's Jetstream, versions 1 and 2."""
