"""Search by whole words or their starts, whatever their case, accents and punctuation.

A topic's *search keys* are one string in which every key follows a space. The one-file report
carries these strings, and its script applies ``fold_text`` and ``match_keys`` to the query.
"""

import unicodedata
from functools import lru_cache

import regex

from nplsa.tracking.tables.topics import TopicTable

_FOLDING = {
    **dict.fromkeys([*range(0x300, 0x370), 0xFE0F]),
    **str.maketrans({"ς": "σ", "ß": "ss", "ı": "i"}),
}
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}\p{So}]+(?:\+\+|#(?![\p{L}\p{N}]))?")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{So}]"
)
_CAMEL_CASE = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")

SearchTerms = list[list[str]]
"""For each whitespace-separated term of a query, its parts between punctuation."""


def fold_text(text: str) -> str:
    return unicodedata.normalize("NFKD", text).lower().translate(_FOLDING)


def parse_terms(query: str) -> SearchTerms:
    return [parts for term in fold_text(query).split() if (parts := _WORD.findall(term))]


def match_keys(terms: SearchTerms, keys: str) -> bool:
    """Return whether each term, joined or part by part, is the start of a key."""
    for parts in terms:
        if " " + "".join(parts) not in keys and (
            len(parts) == 1 or not all(" " + part in keys for part in parts)
        ):
            return False
    return bool(terms)


def get_search_keys(topics: TopicTable, row: int) -> str:
    description = topics.descriptions[row]
    return _compute_search_keys(
        topics.custom_labels[row], description.label, description.words, description.variants
    )


@lru_cache(maxsize=1 << 15)
def _compute_search_keys(custom_label: str | None, label: str, words: str, variants: str) -> str:
    """A word of a script without spaces can start anywhere, so all its suffixes are keys."""
    labels = f"{custom_label or ''} {label}"
    keys: dict[str, None] = {}
    for term in fold_text(f"{labels} {_CAMEL_CASE.sub(' ', labels)} {words} {variants}").split():
        parts = [term] if term.isalnum() else _WORD.findall(term)
        joined = "".join(parts)
        keys[joined] = None
        if len(parts) > 1:
            keys.update(dict.fromkeys(parts))
        if not joined.isascii() and _UNSPACED.search(joined):
            keys.update(dict.fromkeys(joined[start:] for start in range(1, len(joined))))
    return "".join(f" {key}" for key in keys if key)
