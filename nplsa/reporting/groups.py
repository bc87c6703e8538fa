"""The words and labels of groups of topics."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nplsa.inference.top_words import LABEL_WORD_COUNT, TOP_WORD_COUNT, Word

MEMBER_WORD_COUNT = 24
"""The number of each member's top words from which a group's label and words are chosen."""


class TopicGroup(NamedTuple):
    id: int
    """The id of the largest member."""
    members: list[int]
    """Topic ids, largest first."""
    label: str
    words: list[Word]


class LabelRanking:
    """Ranks a group's words by s * s / t, which favors words that its members share with each
    other and not with other topics. s is Σ_k sqrt(size_k p(w|k)) over its members, and t over all.
    """

    def __init__(self, scores: dict[str, float]) -> None:
        """``scores`` has s / sqrt(t) for each word, which ranks alike and is additive."""
        self._scores = scores
        self.top_words = heapq.nlargest(TOP_WORD_COUNT, scores, key=scores.__getitem__)

    def merge(self, other: "LabelRanking") -> None:
        """Add the members of ``other``, which must not be used afterwards."""
        larger, smaller = sorted((self, other), key=lambda ranking: -len(ranking._scores))
        scores = larger._scores
        for word, score in smaller._scores.items():
            scores[word] = scores.get(word, 0) + score
        # No score decreases, so only the updated words can enter the top.
        candidates = dict.fromkeys([*larger.top_words, *smaller._scores])
        self.top_words = heapq.nlargest(TOP_WORD_COUNT, candidates, key=scores.__getitem__)
        self._scores = scores

    def format_label(self, word_count: int = LABEL_WORD_COUNT) -> str:
        return ", ".join(self.top_words[:word_count])

    def format_unique_label(self, used_labels: set[str], group_id: int) -> str:
        """Return the shortest label that is not in ``used_labels``, and add it to them."""
        labels = map(self.format_label, range(LABEL_WORD_COUNT, TOP_WORD_COUNT + 1))
        label = next(
            (label for label in labels if label not in used_labels),
            f"{self.format_label()} ({group_id})",
        )
        used_labels.add(label)
        return label


def build_label_rankings(
    topic_words: Sequence[Sequence[Word]], sizes: Sequence[float]
) -> list[LabelRanking]:
    """Return the ranking of a group of one for each topic."""
    topic_scores = [
        {word.word: math.sqrt(max(size, 1) * word.weight) for word in words if word.weight}
        for words, size in zip(topic_words, sizes, strict=True)
    ]
    totals: dict[str, float] = defaultdict(float)
    for scores in topic_scores:
        for word, score in scores.items():
            totals[word] += score
    return [
        LabelRanking({word: score / math.sqrt(totals[word]) for word, score in scores.items()})
        for scores in topic_scores
    ]


def mix_top_words(member_words: Sequence[list[Word]], sizes: Sequence[float]) -> list[Word]:
    """Return the top words of the mixture of the members, weighted by ``sizes``."""
    if len(member_words) == 1:
        return member_words[0][:TOP_WORD_COUNT]
    total_size = sum(sizes) or 1
    weights: dict[str, float] = defaultdict(float)
    for words, size in zip(member_words, sizes, strict=True):
        for word in words:
            weights[word.word] += word.weight * size / total_size
    top_words = heapq.nlargest(TOP_WORD_COUNT, weights, key=weights.__getitem__)
    return [Word(word, round(weights[word], 5)) for word in top_words]
