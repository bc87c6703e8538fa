"""What a sample of a topic's posts has in common: its terms, its coherence, signs of automation."""

import html
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain

from nplsa.text.stop_words import ENGLISH_STOP_WORDS, load_other_stop_words

OTHER_TERM_WEIGHT = 0.4
"""The weight of a shared term that is neither a top word nor a number."""
LONG_POST_WORDS = 70
MIN_STEM_LENGTH = 4
MIN_STUFFED_HASHTAGS = 3
MIN_READING_NUMBERS = 4
"""A post with this many numbers is an instrument's reading or a listing."""
TEMPLATE_WORD_COUNT = 3
TEMPLATE_SUPPORT = 0.7
"""The fraction of posts that must start or end with the same words to be a template."""
MIN_TEMPLATE_POSTS = 7
"""Fewer posts with the same opening may be one headline, unless it is in the first person."""
FIRST_PERSON_WORDS = frozenset(["i", "i'm", "i've", "my", "thanks"])
SOLICITATION_WORDS = frozenset(
    [
        "enter",
        "follow",
        "followback",
        "followers",
        "gain",
        "giveaway",
        "retweet",
        "subscribe",
        "win",
    ]
)
"""A post with two of these asks for engagement."""
_ADVERTISEMENT = re.compile(
    r"(?:bid|buy|order|shop|apply)(?: it)? now|free shipping|promo code|% off|listen live|only \$\d"
    r"|for sale|#(?:giveaway|hiring|jobs?|nowplaying|np|nsfw|porn|xxx|deals?|ad|etsy)\b"
)
"""It marks a post only together with a link or hashtag, which a complaint seldom has."""

PUNCTUATION = "\"'“”‘’«»()[]{}<>.,;:!?¡¿…*_~-–—/\\|#"
_ENTITY = re.compile(r"&(?:amp;)?#?\w{1,8};")
_NUMBER = re.compile(r" [$£€#-]?\d")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")


class PostSample:
    """Some posts of one topic. A *term* is a whitespace-separated word in its comparison form."""

    def __init__(self, texts: Sequence[str], word_weights: Mapping[str, float]) -> None:
        self.texts = list(map(decode_entities, texts))
        self._folded_texts = list(map(fold_case, self.texts))
        self._term_lists = [
            [word.strip(PUNCTUATION) for word in text.split() if not word.startswith(("http", "@"))]
            for text in self._folded_texts
        ]
        self._term_sets = list(map(set, self._term_lists))
        self._word_weights = {word.casefold(): weight for word, weight in word_weights.items()}
        self.top_words = self._word_weights.keys()
        self.has_long_posts = sum(map(len, self._term_lists)) > LONG_POST_WORDS * len(texts)
        self.unspaced_words = list(filter(_UNSPACED.match, self._word_weights))
        """The top words of scripts without spaces, which count wherever a post contains them."""
        if self.unspaced_words:
            for terms, text in zip(self._term_sets, self._folded_texts, strict=True):
                terms.update([word for word in self.unspaced_words if word in text])
        self._support = Counter(chain.from_iterable(self._term_sets))
        self.term_weights = self._compute_term_weights()

    def rank_posts(self) -> list[int]:
        """Return the indices of the posts, most typical first."""
        weights = self.term_weights
        scores = [
            -sum(sorted(map(weights.__getitem__, weights.keys() & terms)))
            / max(len(terms), 10) ** 0.5
            for terms in self._term_sets
        ]
        return sorted(range(len(scores)), key=scores.__getitem__)

    def remove_duplicates(self, indices: Sequence[int]) -> list[int]:
        """Return ``indices`` without the posts that have the same terms as an earlier one."""
        first_indices: dict[frozenset[str], int] = {}
        for index in indices:
            first_indices.setdefault(frozenset(self._term_sets[index] - {"", "rt"}), index)
        return list(first_indices.values())

    def find_hashtags(self, words: Sequence[str]) -> list[str]:
        hashtags = set(re.findall(r"#([^\s#.,;:!?]+)", " ".join(self._folded_texts)))
        return [word for word in words if word.casefold() in hashtags]

    def find_variants(self) -> list[str]:
        """Return the terms that are not top words but start like one, such as its inflections."""
        words = self._word_weights
        stems = tuple({word[: max(len(word) - 2, MIN_STEM_LENGTH)] for word in words})
        return sorted(
            term
            for term in self._support
            if term.startswith(stems) and term not in words and term.isalpha() and len(term) < 20
        )

    def compute_coherence(self) -> float:
        """Return the mean fraction of posts that have the second to fourth most shared top word.

        It is low where only one word holds a topic together. One post with a word counts as none.
        """
        counts = sorted(map(self._support.__getitem__, self._word_weights), reverse=True)[1:4]
        return sum(max(count - 1, 0) for count in counts) / (3 * max(len(self.texts), 1))

    def compute_automation_score(self) -> float:
        """Return the fraction of posts that follow a template, promote, or are stuffed."""
        post_count = len(self.texts)
        marked_count = sum(map(_has_automation_marks, self._folded_texts, self._term_sets))
        originals = [terms for terms in self._term_lists if terms and terms[0] != "rt"]
        if post_count < MIN_TEMPLATE_POSTS:
            originals = [terms for terms in originals if terms[0] in FIRST_PERSON_WORDS]
        min_count = max(TEMPLATE_SUPPORT * post_count, 3)
        if len(originals) >= min_count:
            for part in (slice(TEMPLATE_WORD_COUNT), slice(-TEMPLATE_WORD_COUNT, None)):
                count = max(Counter([tuple(terms[part]) for terms in originals]).values())
                marked_count = max(marked_count, count if count >= min_count else 0)
        return marked_count / max(post_count, 1)

    def _compute_term_weights(self) -> dict[str, float]:
        """A term's weight is the fraction of posts that have it, raised for the top words."""
        post_count = len(self.texts)
        min_count = 2 if post_count > 2 else 1
        top_weight = max(self._word_weights.values(), default=1.0) or 1.0
        function_words = _load_function_words()
        weights = {}
        for term, count in self._support.items():
            if count < min_count:
                continue
            if term in self._word_weights:
                weights[term] = (1 + self._word_weights[term] / top_weight) * count / post_count
            elif term not in function_words:
                weights[term] = (
                    (1 if term[-1].isdigit() else OTHER_TERM_WEIGHT) * count / post_count
                )
        return weights


def decode_entities(text: str) -> str:
    """Decode only entities that end in a semicolon, which leaves a link's parameters intact."""
    if "&" not in text:
        return text
    return _ENTITY.sub(lambda match: html.unescape(html.unescape(match[0])), text)


def fold_case(text: str) -> str:
    """Fold case and remove possessives, without changing the number of words."""
    return text.casefold().replace("’", "'").replace("'s ", "' ")


def _has_automation_marks(folded_text: str, terms: set[str]) -> bool:
    hashtag_count = folded_text.count("#")
    if hashtag_count >= MIN_STUFFED_HASHTAGS:
        return True
    asks_for_retweets = "rt and " in folded_text or "rt & " in folded_text
    if len(terms & SOLICITATION_WORDS) + asks_for_retweets > 1:
        return True
    if (hashtag_count or "http" in folded_text) and _ADVERTISEMENT.search(folded_text):
        return True
    number_count = len(_NUMBER.findall(" " + folded_text))
    return number_count >= max(MIN_READING_NUMBERS, len(terms) / 5)


@cache
def _load_function_words() -> frozenset[str]:
    return frozenset(["", "&", *ENGLISH_STOP_WORDS.split()]).union(*load_other_stop_words())
