"""The processing loop: reading, filtering, batching, learning and checkpointing."""
