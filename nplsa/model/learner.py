"""The learning algorithm: an online E-step, and a batch EM refresh every few hundred posts.

Refreshes fall due by the number of distinct posts alone, so the result does not depend on how the
feed is divided into batches.
"""

import numpy as np

from nplsa.hyperparameters import Hyperparameters
from nplsa.inference.e_step import count_spare_entries, run_e_step
from nplsa.inference.significance import review_topics
from nplsa.inference.tables import NO_TOPIC, Record, Tables, pack_params
from nplsa.inference.window import Window
from nplsa.inference.word_counts import MIN_CAPACITY
from nplsa.inference.workspace import Workspace
from nplsa.jit.types import Array, BoolArray, Int64Array, UInt32Array
from nplsa.selection.diversity import compute_diversity
from nplsa.selection.merge import (
    MERGE,
    QUERY_WORD_COUNT,
    apply_merges,
    find_merges,
    resolve_main_topics,
    select_merges,
)
from nplsa.selection.split import SplitWorkspace, plan_splits

MIN_REFRESH_POSTS = 16
REFRESH_FRACTION = 0.25
"""A young model is refreshed whenever it has grown by this fraction."""
SWEEP_GROWTH = 1.5
"""All candidates are tested again whenever the feed has grown by this factor."""
LONG_POST_LENGTH = 25
"""In words. Longer posts share enough words, and the strength of embeddings falls."""
MAX_FREQUENT_TOPICS = 128
MIN_FREQUENT_TOPIC_POSTS = 4
MAX_TRIAL_TOKENS = 40_000


class Learner:
    """Learns the posts of a window into tables. It updates both in place, and may replace them."""

    def __init__(
        self, tables: Tables, window: Window, row_count: int, params: Hyperparameters
    ) -> None:
        self.tables = tables
        self.window = window
        self.row_count = row_count
        """The rows of the window that are in use, learned or not."""
        self.params = params
        self._generic_mask = np.zeros(0, bool)
        self._workspace = Workspace.allocate(QUERY_WORD_COUNT)
        self._max_length = 0

    @property
    def feed(self) -> Record:
        return self.tables.feed[0]

    @property
    def first_number(self) -> int:
        """The number of the post in the window's first row."""
        return int(self.window.posts[0]["number"] if self.row_count else self.feed["post_count"])

    @property
    def learned_row_count(self) -> int:
        return int(self.feed["post_count"]) - self.first_number

    def prepare(self, generic_mask: BoolArray) -> None:
        """Allocate for the vocabulary of ``generic_mask`` and for the posts now in the window."""
        self._generic_mask = generic_mask
        self.tables = self.tables.reserve(word_count=len(generic_mask))
        self._apply_embedding_strength()
        self._max_length = int(self.window.posts["length"][: self.row_count].max(initial=0))
        if self._max_length > len(self._workspace.terms):
            self._workspace = Workspace.allocate(self._max_length)

    def learn_until_refresh(self) -> bool:
        """Learn waiting posts up to the next refresh. Return whether that refresh has run."""
        refreshed_at = int(self.feed["posts_at_refresh"])
        interval = int(REFRESH_FRACTION * refreshed_at)
        interval = min(max(interval, MIN_REFRESH_POSTS), self.params.refresh_posts)
        first_new_row = refreshed_at - self.first_number
        refresh_row = first_new_row + interval
        self._run_e_step(np.arange(self.learned_row_count, min(refresh_row, self.row_count)))
        if refresh_row > self.row_count:
            return False
        self._refresh(max(refresh_row - self.params.window_posts, 0), first_new_row, force=False)
        return True

    def refresh_all(self) -> None:
        """Run one round of EM over every post in the window, with all splits and merges tested."""
        self.window.posts["margin"][: self.row_count] = 0
        self.tables.topics["posts_at_merge_check"][: self.feed["topic_count"]] = 0
        self._refresh(0, 0, force=True)

    def merge_topics(self, merges: Array) -> None:
        """Apply ``MERGE`` records, in which no topic is both a source and a target."""
        capacities = self.tables.topics["capacity"]
        total = capacities[merges["source"]].sum() + capacities[merges["target"]].sum()
        self.tables = self.tables.reserve(new_entries=4 * int(total) + MIN_CAPACITY * len(merges))
        apply_merges(self.tables, merges)
        review_topics(self.tables, self._generic_mask, merges["target"].copy())

    def measure_diversity(self, epsilon: float) -> float:
        """Return the diversity of the latest posts when fitted from nothing at ``epsilon``."""
        end_row = self.learned_row_count
        min_start = self.window.count_tokens(end_row) - MAX_TRIAL_TOKENS
        first_row = int(np.searchsorted(self.window.posts["start"][: end_row - 1], min_start))
        window = self.window.copy_rows(max(first_row, end_row - self.params.window_posts), end_row)
        word_ids, window.tokens["word"] = np.unique(window.tokens["word"], return_inverse=True)
        window.posts["number"] = np.arange(len(window.posts))
        window.posts["time"] -= window.posts["time"][0]
        window.posts["component_count"] = 0
        # Diversity is a measure of words, so the trial uses no embeddings.
        window = window._replace(embeddings=np.zeros((len(window.posts), 0), np.float32))
        tables = Tables.allocate(self.params)
        tables.feed["epsilon"] = epsilon
        trial = Learner(tables, window, len(window.posts), self.params)
        trial.prepare(self._generic_mask[word_ids])
        while trial.learn_until_refresh():
            pass
        return compute_diversity(trial.tables)

    def _refresh(self, first_row: int, first_new_row: int, *, force: bool) -> None:
        """Split, fold in again the posts whose assignment was close, and merge."""
        posts = self.window.posts[first_row : self.learned_row_count]
        main_topics = resolve_main_topics(self.tables.topics, posts)
        self.tables = self.tables.reserve(new_topics=len(posts))
        plan_splits(
            tables=self.tables,
            window=self.window,
            workspace=SplitWorkspace.allocate(self.tables, self.window),
            grouped_rows=first_row + np.argsort(main_topics, kind="stable"),
            first_new_row=first_new_row,
            force=force,
        )
        self._run_e_step(first_row + np.flatnonzero(posts["target"] != NO_TOPIC))
        self._run_e_step(first_row + np.flatnonzero(posts["margin"] < self.params.refit_margin))

        topic_indices = resolve_main_topics(self.tables.topics, posts)
        if force or self.feed["post_count"] >= SWEEP_GROWTH * self.feed["posts_at_sweep"]:
            topic_indices = np.append(topic_indices, self._review_candidates())
        merges = np.empty(len(topic_indices), MERGE)
        if merge_count := find_merges(self.tables, self._workspace, topic_indices, merges):
            self.merge_topics(select_merges(merges[:merge_count]))
        self.feed["posts_at_refresh"] = self.feed["post_count"]
        self.feed["refresh_count"] += 1
        if self.window.embeddings.shape[1]:
            self.feed["embedding_strength"] = self._estimate_embedding_strength()
            self._apply_embedding_strength()

    def _estimate_embedding_strength(self) -> float:
        """Return nearly 1 if posts are short and share many words, and nearly 0 otherwise."""
        overlap_ratio = float(self.feed["word_overlap"]) / self.params.half_strength_overlap
        length_ratio = float(self.feed["mean_length"]) / LONG_POST_LENGTH
        return (1 - 1 / (1 + overlap_ratio**3)) / max(length_ratio, 1) ** 2

    def _apply_embedding_strength(self) -> None:
        if strength := float(self.feed["embedding_strength"]):
            self.tables = self.tables._replace(params=pack_params(self.params, strength))

    def _review_candidates(self) -> UInt32Array:
        """Test all supported candidates again, and return those that are now published.

        The tests are relative to the rest of the feed, so a story that has ended can pass later.
        """
        topics = self.tables.topics[: self.feed["topic_count"]]
        is_tested = ~topics["published"] & (topics["post_count"] >= self.params.min_support)
        candidates = np.flatnonzero(is_tested).astype(np.uint32)
        topics["posts_at_review"][candidates] = 0
        review_topics(self.tables, self._generic_mask, candidates)
        published = candidates.compress(topics["published"][candidates])
        topics["posts_at_merge_check"][published] = 0
        self.feed["posts_at_sweep"] = self.feed["post_count"]
        return published

    def _find_frequent_topics(self) -> UInt32Array:
        """Return the topics with most posts shortly before the last refresh.

        These rows are in the window however the feed is divided into batches.
        """
        end_row = max(int(self.feed["posts_at_refresh"]) - self.first_number, 0)
        first_row = max(end_row - (self.params.window_posts - self.params.refresh_posts), 0)
        main_topics = resolve_main_topics(self.tables.topics, self.window.posts[first_row:end_row])
        topic_indices, post_counts = np.unique(main_topics, return_counts=True)
        order = np.argsort(-post_counts, kind="stable")[:MAX_FREQUENT_TOPICS]
        return topic_indices[order[post_counts[order] >= MIN_FREQUENT_TOPIC_POSTS]]

    def _run_e_step(self, rows: Int64Array) -> None:
        if self.window.embeddings.shape[1]:
            self._workspace = self._workspace._replace(frequent_topics=self._find_frequent_topics())
        while len(rows):
            chunk = rows[: self.params.window_posts]
            spare_entries = count_spare_entries(int(self.feed["max_capacity"]), self._max_length)
            self.tables = self.tables.reserve(new_topics=len(chunk), new_entries=spare_entries)
            done_count = run_e_step(
                self.tables, self.window, self._workspace, chunk, self._generic_mask, True
            )
            rows = rows[done_count:]
