"""Decoding records into posts."""
