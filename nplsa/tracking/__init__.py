"""The record of the assignments as written: counts, volume, posts, labels and events."""
