"""Steering ε to where the topics are most diverse.

A trial fits the window from nothing at each value of a grid. All values see the same posts, so
neither a change in the feed nor the values used before can be mistaken for the effect of ε.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nplsa.hyperparameters import Hyperparameters
from nplsa.jit.types import Float64Array

EPSILON_GRID = np.array([0.985, 0.975, 0.96, 0.945, 0.925, 0.9, 0.87])
FIRST_TRIAL_POSTS = 450
TRIAL_INTERVAL_GROWTH = 3
MAX_TRIAL_INTERVAL = 200_000
LENGTH_SHIFT = 2.0
"""The search starts again when the mean length of posts changes by this factor."""
MIN_RELATIVE_DIVERSITY = 0.8
"""A trial ends once two successive values have less than this fraction of the best diversity."""
MEMORY = 0.7
"""The weight of the earlier trials relative to the latest."""
NOISE_FLOOR = 0.03
"""Added to the best diversity when scores are normalized: few topics are weak evidence."""


class EpsilonSearch(NamedTuple):
    scores: Float64Array
    """By ``EPSILON_GRID``: the decayed sum of the trials' relative diversities."""
    total_weight: float
    next_trial_at: int
    """In distinct posts."""
    mean_length: float
    """Of the posts at the last trial."""

    @classmethod
    def empty(cls) -> "EpsilonSearch":
        return cls(np.zeros(len(EPSILON_GRID)), 0.0, FIRST_TRIAL_POSTS, 0.0)

    def is_due(self, post_count: int, mean_length: float) -> bool:
        return post_count >= self.next_trial_at or self._has_shifted(mean_length)

    def run_trial(
        self, measure_diversity: Callable[[float], float], post_count: int, mean_length: float
    ) -> "EpsilonSearch":
        """Return the search after a trial. ``measure_diversity`` fits the window at one ε."""
        diversities = np.zeros(len(EPSILON_GRID))
        for index, epsilon in enumerate(EPSILON_GRID.tolist()):
            diversities[index] = measure_diversity(epsilon)
            latest = diversities[max(index - 1, 0) : index + 1]
            if latest.max() < MIN_RELATIVE_DIVERSITY * diversities.max():
                break
        relative = diversities / (diversities.max() + NOISE_FLOOR)
        has_shifted = self._has_shifted(mean_length)
        memory = 0 if has_shifted else MEMORY
        interval = min((TRIAL_INTERVAL_GROWTH - 1) * post_count, MAX_TRIAL_INTERVAL)
        return EpsilonSearch(
            scores=memory * self.scores + relative,
            total_weight=memory * self.total_weight + 1,
            next_trial_at=post_count + (FIRST_TRIAL_POSTS if has_shifted else interval),
            mean_length=mean_length,
        )

    def choose_epsilon(self, params: Hyperparameters) -> float:
        """Return the peak of the smoothed scores, less a cost for leaving the default."""
        padded = np.pad(self.scores / self.total_weight, 1, mode="edge")
        smoothed = np.convolve(padded, [0.2, 0.6, 0.2], "valid")
        steps = np.log((1 - EPSILON_GRID) / (1 - params.default_epsilon))
        costs = params.epsilon_inertia * steps**2
        return float(EPSILON_GRID[np.argmax(smoothed - costs)])

    def _has_shifted(self, mean_length: float) -> bool:
        ratio = mean_length / (self.mean_length or mean_length)
        return not 1 / LENGTH_SHIFT < ratio < LENGTH_SHIFT
