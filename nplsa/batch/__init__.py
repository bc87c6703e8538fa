"""Fitting a whole corpus, and the baselines and metrics to compare with."""
