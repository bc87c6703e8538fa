"""Finding trending topics that are about one story, so that a trend list shows it once."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt

from nplsa.tracking.descriptions import get_word_weights
from nplsa.tracking.tables.topics import TopicTable

MIN_STORY_SIMILARITY = 0.4


def find_related_rows(topics: TopicTable, ranked_rows: Sequence[int]) -> dict[int, list[int]]:
    """Assign each of ``ranked_rows`` to the most similar earlier story, by the cosine of words.

    Returns the rows that were assigned, by the first row of their story.
    """
    related_rows: defaultdict[int, list[int]] = defaultdict(list)
    postings: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for row in ranked_rows:
        weights = get_word_weights(topics.descriptions[row])
        norm = sqrt(sum(weight * weight for weight in weights.values())) or 1.0
        similarities: defaultdict[int, float] = defaultdict(float)
        for word, weight in weights.items():
            for story_row, story_weight in postings[word]:
                similarities[story_row] += weight / norm * story_weight
        story_row = max(similarities, key=similarities.__getitem__, default=row)
        if similarities[story_row] >= MIN_STORY_SIMILARITY:
            related_rows[story_row].append(row)
        else:
            for word, weight in weights.items():
                postings[word].append((row, weight / norm))
    return dict(related_rows)
