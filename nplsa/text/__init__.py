"""Text normalization, tokenization and the vocabulary."""
