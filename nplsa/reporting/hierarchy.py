"""Broader topics as groups of the model's topics, and the granularity of a query (paper, 4.3)."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse

from nplsa.arrays.hash_table import find_indices
from nplsa.inference.top_words import Word
from nplsa.jit.types import Float64Array, Int64Array
from nplsa.model.state import ModelState
from nplsa.reporting.dendrogram import MAX_LEAF_COUNT, Merge, build_dendrogram
from nplsa.reporting.groups import (
    MEMBER_WORD_COUNT,
    TopicGroup,
    build_label_rankings,
    mix_top_words,
)
from nplsa.reporting.query_model import NoMatchError, estimate_query_model


class TopicHierarchy:
    """A dendrogram over some topics of a model. It is a view: the model is not changed."""

    def __init__(self, state: ModelState, topic_ids: Int64Array, sizes: Float64Array) -> None:
        """``topic_ids`` must be in ``state``. ``sizes`` are their post counts, which weigh them."""
        order = np.argsort(-sizes, kind="stable")
        self._state = state
        self._topic_ids = topic_ids[order]
        self._sizes = sizes[order].astype(float)
        self._topic_indices = find_indices(state.registry.ids, self._topic_ids)
        self._topic_mask = np.zeros(len(state.registry.ids), bool)
        self._topic_mask[self._topic_indices] = True

    def get_groups(self, group_count: int) -> list[TopicGroup]:
        """Return ``min(group_count, topic_count)`` groups with distinct labels, largest first."""
        members = {row: [row] for row in range(len(self._topic_ids))}
        rankings = build_label_rankings(self._top_words, self._sizes.tolist())
        for target, source, _ in self._select_merges(group_count):
            members[target] += members.pop(source)
            rankings[target].merge(rankings[source])
        ids = self._topic_ids.tolist()
        sizes = self._sizes.tolist()
        groups = []
        used_labels: set[str] = set()
        for rows in sorted(members.values(), key=lambda rows: -sum(sizes[row] for row in rows)):
            rows.sort()
            group = TopicGroup(
                id=ids[rows[0]],
                members=[ids[row] for row in rows],
                label=rankings[rows[0]].format_unique_label(used_labels, ids[rows[0]]),
                words=mix_top_words(
                    [self._top_words[row] for row in rows], [sizes[row] for row in rows]
                ),
            )
            groups.append(group)
        return groups

    def get_merges(self) -> list[tuple[list[int], float]]:
        """Return each merge's two group ids, the surviving one first, and its distance."""
        ids = self._topic_ids.tolist()
        return [
            ([ids[target], ids[source]], round(distance, 4))
            for target, source, distance in self._merges
        ]

    def get_topic_mapping(self, group_count: int) -> Int64Array:
        """Return, for each topic index of the model, the index of its group's largest member."""
        mapping = np.arange(len(self._topic_mask))
        for target, source, _ in reversed(self._select_merges(group_count)):
            mapping[self._topic_indices[source]] = mapping[self._topic_indices[target]]
        return mapping

    def find_group_count(self, query: str) -> int:
        """Return a group count at which the node that is nearest to ``query`` is a group.

        Of the levels at which it is one, this is the middle, by merge distance.
        """
        state = self._state
        query_model = estimate_query_model(
            query, state.vocabulary, state.word_frequency, state.get_feedback_counts
        )
        topic_count = len(self._topic_ids)
        if not topic_count:
            raise NoMatchError("there are no topics yet")
        merge_index = int(self._compute_node_distances(query_model).argmin()) - topic_count
        if merge_index < 0:
            return topic_count
        merges = self._merges
        row = merges[merge_index].target
        later_indices = range(merge_index + 1, len(merges))
        parent_index = next(
            (i for i in later_indices if row in (merges[i].target, merges[i].source)), None
        )
        if parent_index is None:
            return 1
        middle_distance = (merges[merge_index].distance + merges[parent_index].distance) / 2
        merge_count = np.searchsorted([merge.distance for merge in merges], middle_distance)
        return topic_count - int(np.clip(merge_count, merge_index + 1, parent_index))

    def _compute_node_distances(self, query_model: Float64Array) -> Float64Array:
        """Return the L2 distance (Eq. 9) from the query to each topic, and then to each merge.

        A group is the mixture of its leaves. A merge of a topic that is no leaf is infinitely far.
        """
        phi = self._phi
        overlaps = phi @ query_model
        scores = (phi.power(2).sum(axis=1) - 2 * overlaps).tolist()
        leaves = phi[:MAX_LEAF_COUNT]
        masses = np.maximum(self._sizes[:MAX_LEAF_COUNT], 1e-9)
        overlaps = overlaps[:MAX_LEAF_COUNT] * masses
        gram = (leaves @ leaves.T).toarray() * np.outer(masses, masses)
        for target, source, _ in self._merges:
            if source >= MAX_LEAF_COUNT:
                scores.append(np.inf)
                continue
            masses[target] += masses[source]
            overlaps[target] += overlaps[source]
            gram[target] += gram[source]
            gram[:, target] += gram[:, source]
            mass = masses[target]
            scores.append(gram[target, target] / mass**2 - 2 * overlaps[target] / mass)
        return np.asarray(np.sqrt(np.maximum(np.array(scores) + query_model @ query_model, 0)))

    def _select_merges(self, group_count: int) -> list[Merge]:
        if group_count < 1:
            raise ValueError(f"group_count must be at least 1; got {group_count}")
        merge_count = len(self._topic_ids) - group_count
        return self._merges[:merge_count] if merge_count > 0 else []

    @cached_property
    def _phi(self) -> Any:
        """Sparse p(w|k) without the background, shape (topic_count, word_count)."""
        entries = self._state.get_distinctive_words(self._topic_mask)
        shape = (len(self._topic_mask), self._state.vocabulary.size)
        coordinates = (entries.topic_indices, entries.word_ids)
        return scipy.sparse.csr_array((entries.counts, coordinates), shape)[self._topic_indices]

    @cached_property
    def _top_words(self) -> list[list[Word]]:
        phi = self._phi
        top_words = []
        for start, end in pairwise(phi.indptr.tolist()):
            entries = start + np.argsort(-phi.data[start:end], kind="stable")[:MEMBER_WORD_COUNT]
            words = self._state.vocabulary.get_words(phi.indices[entries])
            weights = phi.data[entries].astype(float).round(5).tolist()
            top_words.append(list(map(Word, words, weights)))
        return top_words

    @cached_property
    def _merges(self) -> list[Merge]:
        sums = self._state.topic_embeddings[self._topic_indices]
        embeddings = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
        return build_dendrogram(self._phi, embeddings, self._sizes)


def compute_topic_mapping(state: ModelState, query: str) -> Int64Array:
    """Return the index that each topic merges into, at the granularity of ``query``."""
    mask = state.visible_mask
    hierarchy = TopicHierarchy(state, state.registry.ids[mask], state.topic_post_counts[mask])
    return hierarchy.get_topic_mapping(hierarchy.find_group_count(query))
