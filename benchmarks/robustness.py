"""NMI on altered streams, and the controller of ε against fixed values.

python -m benchmarks.robustness [--plot docs/epsilon.png]
"""

import argparse
import random

from benchmarks.common import get_dataset_path, print_table, read_posts
from benchmarks.quality_data import SHORT_TEXT_SETS
from benchmarks.streams import Stream
from nplsa.selection.epsilon_search import EPSILON_GRID

FIXED_EPSILONS = (0.995, *EPSILON_GRID.tolist())
PLOTTED_STREAMS = ("news", "banking77", "events2012 in firehose")
VIRAL_POST_COUNT = 20


def measure_altered_streams(name):
    posts = read_posts(get_dataset_path(name))
    generator = random.Random(0)
    tagged = [post | {"text": post["text"] + " #campaign keyword"} for post in posts]
    viral_texts = [post["text"] for post in generator.sample(posts, VIRAL_POST_COUNT)]
    flooded = []
    for row, post in enumerate(posts):
        text = f"RT @fan{row}: {viral_texts[row % VIRAL_POST_COUNT]} https://t.co/{row}"
        flooded += [post, post | {"text": text, "label": None}]
    shuffled = [post | {"created_at": None} for post in generator.sample(posts, len(posts))]
    streams = (Stream(posts), Stream(posts, 30), Stream(flooded), Stream(tagged), Stream(shuffled))
    return name, *(f"{stream.learn().score:.3f}" for stream in streams)


def measure_epsilons():
    """Return each stream's steered result, and its results at ``FIXED_EPSILONS``."""
    results = {}
    for name in (*SHORT_TEXT_SETS, "banking77", "events2012 in firehose"):
        story_set, is_planted, _ = name.partition(" in ")
        stream = Stream.load_haystack(story_set) if is_planted else Stream.load(name)
        fixed = [stream.learn(fixed_epsilon=epsilon) for epsilon in FIXED_EPSILONS]
        results[name] = stream.learn(), fixed
    return results


def plot_epsilons(results, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(
        2, len(PLOTTED_STREAMS), figsize=(11, 5), sharex=True, layout="constrained"
    )
    for name, (diversity_axis, score_axis) in zip(PLOTTED_STREAMS, axes.T, strict=True):
        steered, fixed = results[name]
        diversity_axis.plot(FIXED_EPSILONS, [result.diversity for result in fixed], "o-")
        diversity_axis.set(title=name, ylabel="Tracked diversity")
        score_axis.plot(FIXED_EPSILONS, [result.score for result in fixed], "o-")
        score_axis.set(xlabel="Fixed ε", ylabel="Stories found" if " in " in name else "NMI")
        for axis in (diversity_axis, score_axis):
            axis.axvline(steered.epsilon, color="gray", linestyle="--", label="Steered ε")
    axes[0, 0].legend()
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", help="where to save diversity and quality against ε")
    plot_path = parser.parse_args().plot
    print_table(
        ("Stream", "As it is", "Batches of 30", "Half retweets", "Two words on all", "Shuffled"),
        map(measure_altered_streams, SHORT_TEXT_SETS),
    )
    results = measure_epsilons()
    rows = []
    for name, (steered, fixed) in results.items():
        best, epsilon = max(zip(fixed, FIXED_EPSILONS, strict=True))
        rows.append((name, f"{steered.score:.3f}", steered.epsilon, f"{best.score:.3f}", epsilon))
    print_table(("Stream", "Steered", "Final ε", "Best fixed", "At ε"), rows)
    if plot_path:
        plot_epsilons(results, plot_path)


if __name__ == "__main__":
    main()
