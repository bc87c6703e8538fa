"""Headline labels: the phrase of a sample of posts that says most of what they have in common."""

import re
from typing import NamedTuple

from nplsa.tracking.sample import PUNCTUATION, PostSample, fold_case

MAX_LABEL_WORDS = 10
MAX_LABEL_CHARACTERS = 70
MAX_UNSPACED_CHARACTERS = 28
"""The limit in scripts that are written without spaces."""
SOURCE_POST_COUNT = 3
"""The label is from one of this many most typical posts."""
WORD_COST = 0.08
SYMBOL_COST = 0.3
"""The further cost of a hashtag or mention, which reads worse than a word."""
HASHTAG_DISCOUNT = 0.6
CUT_COST = 0.35
"""The cost of starting or ending a label inside a clause, besides the weight of the next word."""
FRAGMENT_DISCOUNTS = (0.0, 0.0, 0.85)
"""The factor on the score of a phrase of 0, 1 or 2 words."""
REPLACEMENT_RATIO = 1.4
"""A label is replaced only by one that scores this many times as much."""

_LEADING_MENTIONS = re.compile(r"(?:RT )?(?:\.?@\w+:? )*")
_CLAUSE_END = re.compile(
    r"[\n|…•。！？，、【】「」『』：（）\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]"
    r"|\.(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?:\.+|\s|$)|[!?:;](?:[!?]+|\s|$)| [-–—/]+ "
    r"|https?:\S*|via @\w+"
)


class Headline(NamedTuple):
    text: str
    post_index: int


def find_headline(sample: PostSample, current_label: str) -> Headline | None:
    """Return the best phrase, unless there is none or ``current_label`` is nearly as good."""
    best_score = REPLACEMENT_RATIO * _find_phrase(sample, current_label.split(), 0)[1]
    if best_score >= sum(sorted(sample.term_weights.values())):
        return None
    headline = None
    for index in sample.rank_posts()[:SOURCE_POST_COUNT]:
        for words in _split_clauses(sample.texts[index], bool(sample.unspaced_words)):
            phrase, score = _find_phrase(sample, words, best_score)
            if score > best_score and _is_representative(sample, phrase):
                best_score = score
                headline = Headline(" ".join(phrase), index)
    return headline and headline._replace(text=_trim_phrase(headline.text))


def _is_representative(sample: PostSample, phrase: list[str]) -> bool:
    """A sentence of one article misnames a broad topic, unless it has several of its top words."""
    if not sample.has_long_posts:
        return True
    terms = {term.strip(PUNCTUATION) for term in fold_case(" ".join(phrase)).split()}
    return 2 * len(terms & sample.top_words) > max(len(phrase), 4)


def _split_clauses(text: str, is_unspaced: bool) -> list[list[str]]:
    """Return the words of each clause, less the leading mentions and a word that was cut off."""
    text = _LEADING_MENTIONS.sub("", text, count=1)
    if text.endswith("…") and not is_unspaced:
        text = text.rpartition(" ")[0]
    clauses = _CLAUSE_END.split(text)
    if is_unspaced:
        return [[part[:MAX_UNSPACED_CHARACTERS]] for part in " ".join(clauses).split()]
    return list(filter(None, map(str.split, clauses)))


def _find_phrase(sample: PostSample, words: list[str], min_score: float) -> tuple[list[str], float]:
    """Return the run of ``words`` with most weight less its costs, if that is over ``min_score``.

    A phrase starts and ends at a word that has weight, or else where the clause does.
    """
    weights = _weigh_words(sample, words)
    if sum(weights) <= min_score:
        return [], min_score
    last = len(words) - 1
    edges = [index for index, weight in enumerate(weights) if weight or index in (0, last)]
    text_end = last
    while text_end > 0 and words[text_end][0] in "#@":
        text_end -= 1
    scores = [0.0]
    lengths = [0]
    for word, weight in zip(words, weights, strict=True):
        gain = weight * HASHTAG_DISCOUNT - SYMBOL_COST if word[0] in "#@" else weight
        scores.append(scores[-1] + gain - WORD_COST)
        lengths.append(lengths[-1] + len(word) + 1)
    best_score = min_score
    best_words: list[str] = []
    for position, start in enumerate(edges):
        for end in edges[position:]:
            word_count = end + 1 - start
            length = lengths[end + 1] - lengths[start] - 1
            if word_count > MAX_LABEL_WORDS or length > MAX_LABEL_CHARACTERS:
                break
            score = scores[end + 1] - scores[start]
            if start:
                score -= CUT_COST + weights[start - 1]
            if end < text_end:
                score -= CUT_COST + weights[end + 1]
            if word_count < len(FRAGMENT_DISCOUNTS) and not sample.unspaced_words:
                score *= FRAGMENT_DISCOUNTS[word_count]
            if score > best_score:
                best_score = score
                best_words = words[start : end + 1]
    return best_words, best_score


def _weigh_words(sample: PostSample, words: list[str]) -> list[float]:
    """Return each word's weight. A term has weight only where it first occurs."""
    unused = sample.term_weights.copy()
    terms = fold_case(" ".join(words)).split()
    weights = [unused.pop(term.strip(PUNCTUATION), 0.0) for term in terms]
    for word in sample.unspaced_words:
        for index, term in enumerate(terms):
            if word in term:
                weights[index] += unused.pop(word, 0.0)
    return weights


def _trim_phrase(phrase: str) -> str:
    """Remove outer punctuation, and quotes and brackets whose partner is outside the phrase."""
    for opening, closing in ("()", "[]", "“”", "«»"):
        if phrase.count(opening) != phrase.count(closing):
            phrase = phrase.replace(opening, "").replace(closing, "")
    if phrase.count('"') % 2:
        phrase = phrase.replace('"', "")
    return phrase.strip(" ,;:-–—*_~/>")
