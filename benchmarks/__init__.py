"""Measurements of quality and speed. BENCHMARK_DATA names the folder of public streams."""
