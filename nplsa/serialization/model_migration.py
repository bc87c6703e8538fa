"""Conversion of a format-1 model: its topics keep their ids, words and recent shares."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from nplsa.arrays.count_matrix import CountMatrix
from nplsa.inference.tables import NO_ID, ZERO_TOLERANCE
from nplsa.jit.types import Array
from nplsa.model.registry import IdRedirects
from nplsa.model.state import ModelState
from nplsa.serialization.vocabulary_schema import migrate_words


def migrate_model(arrays: Mapping[str, Array]) -> ModelState:
    """Return the model of a format-1 checkpoint. Its window of posts joins the topics' counts."""
    vocabulary, word_mapping = migrate_words(
        arrays["model.words"].tolist(), int(arrays["model.stop_words"])
    )
    ids = arrays["model.ledger.id"]
    is_live = ids != NO_ID
    row_mapping = np.where(is_live, is_live.cumsum() - 1, -1)

    post_topics = arrays["model.window.mixtures.topic"]
    post_shares = arrays["model.window.mixtures.share"]
    post_weights = arrays["model.window.posts.weight"]
    token_words = arrays["model.window.posts.word"]
    token_rows = np.repeat(
        np.arange(len(post_weights)), np.diff(arrays["model.window.posts.start"])
    )
    is_used = post_shares > 0
    window_post_counts = np.bincount(post_topics[is_used], post_shares[is_used], len(ids))
    post_counts = arrays["model.memory.totals.posts"] + window_post_counts
    recent_counts = arrays["model.memory.totals.size"] + window_post_counts

    token_counts = arrays["model.window.mixtures.amount"]
    components, tokens = np.nonzero(token_counts * is_used[: len(token_counts), token_rows])
    word_ids = word_mapping[np.append(arrays["model.memory.cells.word"], token_words[tokens])]
    topics = np.append(
        arrays["model.memory.cells.topic"], post_topics[components, token_rows[tokens]]
    )
    counts = np.append(arrays["model.memory.cells.amount"], token_counts[components, tokens])
    is_kept = (word_ids >= 0) & is_live[topics] & (counts > ZERO_TOLERANCE)

    def sum_by_word(past_values: Array, token_values: Array) -> Array:
        words = np.append(word_mapping, word_mapping[token_words])
        values = np.append(past_values, token_values * post_weights[token_rows])
        return np.bincount(words[words >= 0], values[words >= 0], vocabulary.size)

    state = ModelState.from_counts(
        vocabulary=vocabulary,
        counts=CountMatrix(
            word_ids=word_ids[is_kept].astype(np.uint32),
            topic_indices=row_mapping[topics[is_kept]].astype(np.uint32),
            counts=counts[is_kept],
        ),
        topic_post_counts=post_counts[is_live],
        frequencies=sum_by_word(arrays["model.memory.uses"], arrays["model.window.posts.amount"]),
        post_frequencies=sum_by_word(arrays["model.memory.holders"], np.ones(len(token_words))),
        post_count=round(float(arrays["model.memory.posts"] + post_weights.sum())),
        recent_post_counts=recent_counts[is_live],
        pruned_masses=arrays["model.memory.totals.forgotten"][is_live],
    )
    new_topics = state.tables.topics[1:]
    new_topics["id"] = ids[is_live]
    new_topics["parent_id"] = arrays["model.ledger.parent"][is_live]
    new_topics["published"] = arrays["model.ledger.published"][is_live]
    new_topics["first_post"] = arrays["model.ledger.first_post"][is_live]
    for counters in (state.tables.feed, state.admission.counters):
        counters["post_count"] = arrays["model.learned"]
    state.tables.feed["posts_at_refresh"] = arrays["model.learned"]
    state.tables.feed["refresh_count"] = arrays["model.refreshes"]
    state.tables.feed["next_id"] = arrays["model.ledger.next_id"]
    redirects = IdRedirects(
        source_ids=arrays["model.ledger.successors.merged"],
        target_ids=arrays["model.ledger.successors.into"],
        published=arrays["model.ledger.successors.published"],
    )
    return replace(state, redirects=redirects)
