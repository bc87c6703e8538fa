"""Sparse matrices, hash tables and other array-based data structures."""
