"""Selection of the fields that hold a post's text.

A column's score is the amount of distinct prose in it, times a weight for its name. Repeated
values count once, so categories, ratings and an account's description score low.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from consumers.decoding.fields import (
    AmbiguousTextFieldError,
    FieldPath,
    TextFieldError,
    format_path,
)
from consumers.decoding.markup import is_placeholder
from consumers.decoding.selection.sample import ACCOUNT_WORDS, Column

PRIMARY_NAMES = ("fulltext", "text")
BODY_WORDS = frozenset(
    "text fulltext selftext tweet tweettext content rawcontent body message msg post posttext "
    "status comment review reviewtext caption snippet sentence abstract article transcript "
    "feedback narrative texto texte testo tekst inhalt contenu contenido mensaje comentario "
    "commentaire kommentar metin yorum текст сообщение комментарий отзыв 内容 正文 评论 本文 "
    "내용 본문".split()
)
SUMMARY_WORDS = frozenset("description desc summary excerpt".split())
TITLE_WORDS = frozenset("title headline subject heading titre titel titulo заголовок 标题".split())
METADATA_WORDS = frozenset(
    "id url link type count name date time lang language location source author user code".split()
)
"""A name that ends with one of these, such as ``post_url``, is not that of a text."""
PRIMARY_WEIGHT = 16.0
BODY_WEIGHT = 3.0
DEFAULT_WEIGHT = 1.0
CONTEXT_FACTOR = 0.1
"""For a field of the author or of another post."""
DEPTH_FACTOR = 0.9
MAX_COUNTED_WORDS = 12
"""Longer values score no higher: of two fields of prose, the longer is not the likelier."""
MAX_SAMPLED_CHARACTERS = 400
MIN_UNNAMED_WORDS = 3
"""The mean word count from which a field is a candidate whatever its name."""
AMBIGUITY_RATIO = 0.5
MIN_TITLE_DISTINCT_RATIO = 0.3
MAX_PART_KEYS = 4

NON_PROSE = re.compile(r"<[^<>]*>|(?<!\S)(?=[!-~]*[\d/@_])[!-~]+")
"""Tags, and ASCII tokens with digits or the punctuation of links, handles and identifiers."""
WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0eff]{1,4}|[^\W\d_][^\s,，、。]*")


@dataclass
class TextCandidate:
    column: Column
    words: dict[int, tuple[str, ...]]
    """The words of each value that has any, by the index of its record."""

    @cached_property
    def name_kind(self) -> frozenset[str] | None:
        """The set of words that the column's name belongs to, if any."""
        name_words = {*self.column.name_words, self.column.name}
        if METADATA_WORDS.isdisjoint(self.column.name_words[-1:]):
            for kind in (TITLE_WORDS, SUMMARY_WORDS, BODY_WORDS):
                if kind & name_words:
                    return kind
        return None

    @cached_property
    def is_context(self) -> bool:
        """Whether the field belongs to the author or to another post."""
        is_own_body = self.name_kind is BODY_WORDS and len(self.column.path) == 1
        is_of_author = not is_own_body and not ACCOUNT_WORDS.isdisjoint(self.column.path_words)
        return is_of_author or self.column.is_of_other_post

    @property
    def is_body(self) -> bool:
        return self.name_kind is BODY_WORDS and not self.is_context

    @cached_property
    def prose_amount(self) -> float:
        """The words of the distinct values, per record."""
        counts = (min(len(words), MAX_COUNTED_WORDS) for words in set(self.words.values()))
        return sum(counts) / self.column.record_count

    @cached_property
    def score(self) -> float:
        weight = BODY_WEIGHT if self.name_kind is BODY_WORDS else DEFAULT_WEIGHT
        if self.column.name in PRIMARY_NAMES:
            weight = PRIMARY_WEIGHT
        if self.is_context:
            weight *= CONTEXT_FACTOR
        return weight * DEPTH_FACTOR ** (len(self.column.path) - 1) * (self.prose_amount + 1e-3)

    @property
    def mean_word_count(self) -> float:
        return sum(map(len, self.words.values())) / max(len(self.words), 1)


def to_text(value: Any) -> str | None:
    """Return a string, or the concatenation of a list of strings and ``{"text": ...}`` parts."""
    if isinstance(value, str):
        return value
    if not isinstance(value, list):
        return None
    parts = [_get_part_text(part) for part in value]
    texts = [part for part in parts if part is not None]
    if parts and not texts:
        return None
    has_own_spaces = any(text != text.strip() for text in texts)
    return ("" if has_own_spaces else " ").join(texts)


def rank_text_candidates(columns: list[Column], named_only: bool = False) -> list[TextCandidate]:
    """Return the columns that can hold the text, best first."""
    candidates = []
    for column in columns:
        texts = {row: to_text(value) for row, value in column.values.items()}
        if all(text is None for text in texts.values()):
            continue
        words = {row: _split_words(text) for row, text in texts.items() if text}
        candidate = TextCandidate(column, {row: value for row, value in words.items() if value})
        is_prose = (
            candidate.mean_word_count >= MIN_UNNAMED_WORDS
            and METADATA_WORDS.isdisjoint(column.name_words[-1:])
            and not any(isinstance(value, list) for value in column.values.values())
        )
        if candidate.name_kind or (is_prose and not named_only):
            candidates.append(candidate)
    return sorted(candidates, key=lambda candidate: -candidate.score)


def select_text_paths(columns: list[Column], named_only: bool) -> tuple[FieldPath, ...]:
    """Return the paths whose values, joined, are the text: a title, then the body.

    With ``named_only``, a field of prose under an unknown name is not considered.
    """
    candidates = rank_text_candidates(columns, named_only)
    if not candidates:
        raise TextFieldError(
            f"no field holds a text; name it with --text-field. {describe_columns(columns)}"
        )
    bodies = [candidate for candidate in candidates if candidate.name_kind is not TITLE_WORDS]
    if candidates[0].name_kind is TITLE_WORDS:
        bodies = [body for body in bodies if _can_accompany_title(body, candidates[0])]
    if not bodies:
        return (candidates[0].column.path,)
    selected = [_select_body(bodies, columns)]
    for body in bodies:
        is_disjoint = all(body.words.keys().isdisjoint(other.words) for other in selected)
        if body.is_body and body.words and is_disjoint:
            selected.append(body)  # such as a caption in the records that have no text
    titles = [candidate for candidate in candidates if _is_title_of(candidate, selected[0])]
    return tuple(candidate.column.path for candidate in titles[:1] + selected)


def describe_columns(columns: list[Column]) -> str:
    leaves = [column for column in columns if dict not in map(type, column.values.values())]
    names = ", ".join(repr(format_path(column.path)) for column in leaves[:30])
    if leaves and all(column.is_unnamed for column in leaves):
        return f"The table has no header; its columns are numbered {names}"
    return f"The fields are {names or 'none'}"


def _select_body(bodies: list[TextCandidate], columns: list[Column]) -> TextCandidate:
    best = bodies[0]
    copies = [body for body in bodies if body is best or _is_redundant(body, best)]
    alternatives = [
        body
        for body in bodies
        if body.score > AMBIGUITY_RATIO * best.score
        and not any(body is copy for copy in copies)
        and not body.words.keys().isdisjoint(best.words)
    ]
    if alternatives and best.column.name not in PRIMARY_NAMES:
        names = " or ".join(
            repr(format_path(body.column.path)) for body in [best, *alternatives[:5]]
        )
        raise AmbiguousTextFieldError(
            f"the text could be {names}; choose with --text-field, which can be repeated. "
            f"{describe_columns(columns)}"
        )
    most_records = max(len(copy.words) for copy in copies)
    complete = [copy for copy in copies if len(copy.words) >= 0.9 * most_records]
    comparable = [copy for copy in complete if copy.score > AMBIGUITY_RATIO * complete[0].score]
    return max(comparable, key=lambda copy: (copy.mean_word_count, copy.column.name == "fulltext"))


def _can_accompany_title(body: TextCandidate, title: TextCandidate) -> bool:
    if body.is_context or not body.words:
        return False
    if body.score > AMBIGUITY_RATIO * title.score:
        return True
    return bool(body.name_kind) and len(set(body.words.values())) > len(body.words) / 2


def _is_title_of(title: TextCandidate, body: TextCandidate) -> bool:
    """Return whether ``title`` adds prose to ``body``; ratings and fixed phrases do not."""
    qualifiers = set(title.column.name_words) - TITLE_WORDS
    return (
        title.name_kind is TITLE_WORDS
        and title.column.path[:-1] == body.column.path[:-1]
        and qualifiers <= BODY_WORDS | set(body.column.name_words)
        and title.mean_word_count >= 2
        and len(set(title.words.values())) >= MIN_TITLE_DISTINCT_RATIO * len(title.words)
        and (title.words.keys() > body.words.keys() or not _is_prefix(title, body))
    )


def _is_prefix(title: TextCandidate, body: TextCandidate) -> bool:
    return all(body.words.get(row, ())[: len(words)] == words for row, words in title.words.items())


def _is_redundant(first: TextCandidate, second: TextCandidate) -> bool:
    """Return whether the shorter value is mostly a copy or an excerpt of the longer one."""
    overlaps = []
    for row in first.words.keys() & second.words.keys():
        word_sets = (set(first.words[row]), set(second.words[row]))
        overlaps.append(len(set.intersection(*word_sets)) / min(map(len, word_sets)))
    return sum(overlaps) > 0.7 * len(overlaps)


def _split_words(text: str) -> tuple[str, ...]:
    if is_placeholder(text):
        return ()
    return tuple(WORD.findall(NON_PROSE.sub(" ", text[:MAX_SAMPLED_CHARACTERS]).casefold()))


def _get_part_text(part: Any) -> str | None:
    """An object with an id or many keys is a post of its own, not a part."""
    if isinstance(part, dict) and "id" not in part and len(part) <= MAX_PART_KEYS:
        part = part.get("text", part.get("plain_text"))
    return part if isinstance(part, str) else None
