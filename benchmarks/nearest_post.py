"""The baseline of first story detection: a post joins the cluster of its nearest earlier post."""

import numba
import numpy as np

from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.text.vocabulary import Vocabulary
from nplsa.text.vocabulary_state import VocabularyState

MIN_COSINE = 0.4
POSTINGS_PER_WORD = 300
MIN_CLUSTER_SIZE = 5


def cluster_by_nearest_post(texts):
    """Return each text's cluster, and whether that had ``MIN_CLUSTER_SIZE`` distinct posts by then.

    Similarity is the TF-IDF cosine on nplsa's words, with the IDF of the whole feed.
    """
    vocabulary = Vocabulary(VocabularyState.empty())
    posts = vocabulary.encode_posts(texts, DEFAULT_PARAMS.max_words_per_post, grow=True)
    first_rows = {}
    originals = [
        first_rows.setdefault(words[:8].tobytes(), row)
        for row, words in enumerate(np.split(posts.indices, posts.indptr[1:-1]))
    ]
    distinct = posts.take(np.array(list(first_rows.values())))
    frequencies = np.bincount(distinct.indices, minlength=vocabulary.size)
    square_idf = (1 + np.log(distinct.size / (1 + frequencies))) ** 2
    indptr = posts.indptr.astype(np.int64)
    return _cluster(indptr, posts.indices, np.array(originals), square_idf)


@numba.njit
def _cluster(indptr, words, originals, square_idf):
    post_count = len(originals)
    clusters = np.zeros(post_count, np.int64)
    published = np.zeros(post_count, np.bool_)
    sizes = np.zeros(post_count + 1, np.int64)
    norms = np.ones(post_count)
    products = np.zeros(post_count)
    previous_entries = np.full(len(words), -1)
    entry_posts = np.zeros(len(words), np.int64)
    last_entries = np.full(len(square_idf), -1)
    for post in range(post_count):
        if originals[post] != post:
            clusters[post] = clusters[originals[post]]
        elif indptr[post] < indptr[post + 1]:
            neighbors = []
            for entry in range(indptr[post], indptr[post + 1]):
                word = words[entry]
                other_entry = last_entries[word]
                for _ in range(POSTINGS_PER_WORD):
                    if other_entry < 0:
                        break
                    if products[entry_posts[other_entry]] == 0:
                        neighbors.append(entry_posts[other_entry])
                    products[entry_posts[other_entry]] += square_idf[word]
                    other_entry = previous_entries[other_entry]
                previous_entries[entry] = last_entries[word]
                last_entries[word] = entry
                entry_posts[entry] = post
            norms[post] = np.sqrt(square_idf[words[indptr[post] : indptr[post + 1]]].sum())
            clusters[post] = post + 1
            best_cosine = MIN_COSINE
            for neighbor in neighbors:
                cosine = products[neighbor] / (norms[neighbor] * norms[post])
                products[neighbor] = 0
                if cosine > best_cosine:
                    best_cosine = cosine
                    clusters[post] = clusters[neighbor]
            sizes[clusters[post]] += 1
        published[post] = sizes[clusters[post]] >= MIN_CLUSTER_SIZE
    return clusters, published
