"""Rare stories in an unfiltered feed, and whether topics stay true to their stories.

python -m benchmarks.haystack [--seeds N]
"""

import argparse
import random
import re
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import (
    CLI_PATH,
    get_dataset_path,
    measure_command,
    print_table,
    read_posts,
    write_posts,
)
from benchmarks.nearest_post import cluster_by_nearest_post
from benchmarks.quality_data import compute_best_f1_scores
from benchmarks.stories import match_topics, plant_stories, score_stories
from nplsa.model.classifier import Classifier
from nplsa.model.online import OnlineModel

STORY_SETS = ("events2012", "semeval2016-topics")
FEED_STORIES = (
    "oculus",
    "north korea",
    "drummond|puddle",
    "alex gordon",
    "amla",
    "chipotle",
    "boulez",
    "cologne",
)
"""Stories of the feed itself. Each is taken to be the posts that match its pattern."""
MIN_CRISIS_F1 = 0.75


def run_nplsa(posts):
    """Return the topic ids and ``published`` flags that ``nplsa run`` writes."""
    with tempfile.TemporaryDirectory() as directory:
        input_path = write_posts(Path(directory, "posts.jsonl"), posts)
        output_path = Path(directory, "assignments.jsonl")
        measure_command(CLI_PATH, "run", input_path, "--assignments", output_path)
        rows = read_posts(output_path)
    topic_ids = np.array([row["topic"] or 0 for row in rows])
    return topic_ids, np.array([row["published"] for row in rows])


def run_baseline(posts):
    return cluster_by_nearest_post([post["text"] for post in posts])


METHODS = {"**nplsa**": run_nplsa, "Nearest post": run_baseline}


def measure_planted_stories(feed, name, seed_count):
    labelled_posts = read_posts(get_dataset_path(name))
    scores = {method: [] for method in METHODS}
    for seed in range(seed_count):
        posts = plant_stories(feed, labelled_posts, seed)
        stories = [post.get("story") for post in posts]
        for method, run in METHODS.items():
            scores[method].append(score_stories(stories, *run(posts)))
    for method, seed_scores in scores.items():
        found, precision, delay = np.transpose(seed_scores)
        found_range = f"{found.mean():.2f} ({found.min():.2f} to {found.max():.2f})"
        yield name, method, found_range, f"{precision.mean():.2f}", f"{delay.mean():.0f}"


def measure_feed_stories(feed):
    patterns = [re.compile(rf"\b(?:{story})", re.IGNORECASE) for story in FEED_STORIES]
    row_sets = [
        np.flatnonzero([bool(pattern.search(post["text"])) for post in feed])
        for pattern in patterns
    ]
    shuffled = shuffle_words([post for post in feed if post["lang"] == "en"])
    for method, run in METHODS.items():
        topic_ids, published = run(feed)
        scores = [f1 for f1, _, _ in match_topics(row_sets, topic_ids, published)]
        noise_ids, noise_published = run(shuffled)
        yield (
            method,
            *(f"{score:.2f}" for score in (*scores, np.mean(scores))),
            len(np.unique(topic_ids[published])),
            len(np.unique(noise_ids[noise_published])),
        )


def shuffle_words(posts):
    """Return ``posts`` with their words dealt out at random, which leaves no story to find.

    Texts are lower-cased, since the words of a ``#CamelCase`` hashtag would stay together.
    """
    word_lists = [post["text"].lower().split() for post in posts]
    words = [word for word_list in word_lists for word in word_list]
    random.Random(0).shuffle(words)
    return [
        {
            "text": " ".join(words.pop() for _ in word_list),
            "created_at": post["created_at"],
            "author": post["author"],
        }
        for post, word_list in zip(posts, word_lists, strict=True)
    ]


def measure_crises(feed):
    """Return the crises with a topic of their own, and the share of posts that get a topic."""
    posts = read_posts(get_dataset_path("crisislex-t26"))
    labels = [post.get("label") for post in posts]
    scores = compute_best_f1_scores(labels, run_nplsa(posts)[0].tolist(), set(labels) - {None})

    model = OnlineModel()
    model.learn_batches([post["text"] for row, post in enumerate(posts) if row % 10])
    classifier = Classifier(model.state, model.state.visible_mask)
    related = [post["text"] for post in posts[::10] if post.get("label") is not None]
    unrelated = [post["text"] for post in feed[::20]]
    return (
        f"{sum(score >= MIN_CRISIS_F1 for score in scores)} of {len(scores)}",
        *(
            f"{classifier.classify(texts).weights.any(0).mean():.1%}"
            for texts in (related, unrelated)
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seed_count = parser.parse_args().seeds
    feed = read_posts(get_dataset_path("firehose"))
    print_table(
        ("Stories", "Method", "Found", "Precision", "Posts until published"),
        (row for name in STORY_SETS for row in measure_planted_stories(feed, name, seed_count)),
    )
    story_names = [story.replace("|", ", ") for story in FEED_STORIES]
    print_table(
        ("Method", *story_names, "Mean", "Topics", "Topics in shuffled words"),
        measure_feed_stories(feed),
    )
    print_table(
        ("Crises with their own topic", "Held-out posts classified", "Unrelated posts classified"),
        [measure_crises(feed)],
    )


if __name__ == "__main__":
    main()
