"""The change in quality when each heuristic of the model is turned off in turn.

python -m benchmarks.ablation
"""

import numpy as np

from benchmarks.common import print_table
from benchmarks.streams import Stream
from nplsa.hyperparameters import DEFAULT_PARAMS

STREAM_GROUPS = {
    "Tuning streams": ("tweets-t", "news", "news-t", "crisislex-t26", "semeval2016-topics"),
    "Other streams": ("tweets", "events2012"),
    "banking77": ("banking77",),
}
ABLATIONS = {
    "Unseen words": {"unseen_word_count": 0},
    "Frequency in the background": {"frequency_weight": 0},
    "Word weight by concentration": {"concentration_power": 0},
    "Word weight by share": {"half_weight_share": 1e6},
    "Absent words": {"absence_weight": 0},
    "Coherence": {"coherence_weight": 0},
    "Saturation of the rate": {"max_rate": 1e6},
    "Post time in the clock": {"seconds_per_tick": 1e12},
    "Dormancy": {"dormancy_weight": 0},
    "Novelty in spawning": {"novelty_weight": 0},
    "Second fold-in": {"refit_margin": 1e-9},
    "Shared words in spawning": {"subject_weight": 0},
    "Novelty in absent words": {"absence_novelty_power": 0},
    "Diffuse candidates": {"min_diffuse_posts": 1e9},
    "Minimum merge threshold": {"min_merge_threshold": -1e9},
    "Merges by rate": {"merge_rate_weight": 0},
    "Merges by size": {"merge_size_weight": 0},
    "Merges by overlap in time": {"merge_overlap_weight": 0},
    "Splits by two-means": {"split_margin": 1e6},
    "Splits at a spike": {"drift_similarity": 0},
    "Steering of ε": {"epsilon_inertia": 1e6},
}


def measure_ablations():
    groups = [list(map(Stream.load, names)) for names in STREAM_GROUPS.values()]
    groups.append([Stream.load_haystack("semeval2016-topics", seed=1)])

    def measure_groups(params):
        return np.array([np.mean([one.learn(params).score for one in group]) for group in groups])

    baseline = measure_groups(DEFAULT_PARAMS)
    yield "None", *(f"{score:.3f}" for score in baseline)
    for name, changes in ABLATIONS.items():
        differences = measure_groups(DEFAULT_PARAMS._replace(**changes)) - baseline
        yield name, *(f"{difference:+.3f}" for difference in differences)


if __name__ == "__main__":
    print_table(("Turned off", *STREAM_GROUPS, "Stories found"), measure_ablations())
