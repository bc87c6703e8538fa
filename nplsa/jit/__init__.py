"""Kernel compilation, array types and fast arithmetic."""
