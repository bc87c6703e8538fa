"""Decoding, the user's filters, and the handling of records that cannot be decoded."""

import logging
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from consumers.base import Chunk
from consumers.decoding.batch import BatchDecoder, DecodedBatch
from consumers.decoding.options import InputOptions
from consumers.decoding.skip_reasons import DECODE_FAILURE_REASONS, SkipReason
from nplsa.errors import NplsaError
from nplsa.text.matching import match_phrases
from service.pipeline.batching import IntervalTimer
from state.checkpoint import DetectedFormat

log = logging.getLogger(__name__)

MAX_LOGGED_ERRORS = 10
LOG_INTERVAL_SECONDS = 60
ERROR_RATE_WINDOW = 50
"""The minimum number of records from which a feed is declared unreadable."""
FEW_POSTS = 100
SKIP_EXPLANATIONS: dict[str, str] = {
    SkipReason.MALFORMED: "could not be decoded; see the warnings above",
    SkipReason.TOO_LARGE: "were over the size limit of a record",
    SkipReason.NOT_A_POST: "were notices or other events, not posts",
    SkipReason.PRIVATE: "were private posts, which are never read",
    SkipReason.PLACEHOLDER: "were placeholders such as [removed]; check --text-field",
    SkipReason.OTHER_LANGUAGE: "were tagged with another language than --lang",
    SkipReason.MUTED: "were skipped by --mute-word or --mute-author",
    SkipReason.NO_WORDS: "had no words; the text may be in another field (--text-field)",
    SkipReason.NO_TOPIC: "had no word of any topic",
}


class EmptyInputError(NplsaError):
    def __init__(self, sources: Iterable[str]) -> None:
        super().__init__(f"{', '.join(sources)}: there are no records")


class SourceErrors(dict[str | None, str | None]):
    """For each source that is read from its start, why no record was decoded; None if one was."""

    def merge(self, later: "SourceErrors") -> None:
        for source_name, cause in later.items():
            self[source_name] = cause and self.get(source_name, cause)

    def raise_if_unreadable(self) -> None:
        for source_name, cause in self.items():
            if source_name and cause:
                raise NplsaError(f"{source_name} yields no post. Of its first record: {cause}")


class PostFilter:
    def __init__(self, options: InputOptions, detected_format: DetectedFormat) -> None:
        self.source_errors = SourceErrors()
        self.error: str | None = None
        """Why the feed is mostly unreadable, while it is."""
        self._decoder = BatchDecoder(
            options, detected_format.date_orders, detected_format.json_seen
        )
        self._languages = {_get_primary_subtag(tag) for tag in options.lang}
        self._muted_authors = {_normalize_author(name) for name in options.mute_author}
        self._muted_words = options.mute_word
        self._recent_failures: deque[bool] = deque(maxlen=ERROR_RATE_WINDOW)
        self._log_timer = IntervalTimer(LOG_INTERVAL_SECONDS, time.monotonic())
        self._logged_count = 0

    @property
    def detected_format(self) -> DetectedFormat:
        return DetectedFormat(
            date_orders=self._decoder.timestamp_parser.detected_orders,
            json_seen=self._decoder.json_seen,
        )

    @detected_format.setter
    def detected_format(self, detected_format: DetectedFormat) -> None:
        self._decoder.timestamp_parser.detected_orders = detected_format.date_orders
        self._decoder.json_seen = detected_format.json_seen

    def decode_and_filter(self, chunks: list[Chunk]) -> DecodedBatch:
        """A post that a filter drops is marked as skipped, and its text is moved aside."""
        posts = self._decoder.decode(chunks)
        for row, reason in list(self._find_filtered_rows(posts)):
            if row not in posts.skipped:
                posts.skipped[row] = reason.value
                posts.filtered_texts[row] = posts.texts[row]
                posts.texts[row] = ""
        self._update_error(posts)
        return posts

    def record_errors(self, posts: DecodedBatch) -> None:
        """Log and remember the bad records of a batch that is now consumed."""
        latest_rows = range(len(posts.ids))[-ERROR_RATE_WINDOW:]
        self._recent_failures.extend(_is_failure(posts, row) for row in latest_rows)
        self._log_rejected(posts)
        first_row = 0
        rejected_count = 0
        for chunk, record_indices in posts.spans:
            rows = range(first_row, first_row + len(record_indices))
            failure_count = sum(_is_failure(posts, row) for row in rows) if posts.rejected else 0
            if failure_count < len(rows):
                self.source_errors[chunk.source_name] = None
            elif rows:
                cause = posts.rejected[rejected_count].failure.cause
                self.source_errors.setdefault(chunk.source_name, cause)
            first_row = rows.stop
            rejected_count += failure_count

    def _update_error(self, posts: DecodedBatch) -> None:
        """Evaluate the batch, extended by earlier records to ``ERROR_RATE_WINDOW`` at least."""
        missing_count = ERROR_RATE_WINDOW - len(posts.ids)
        earlier_failures = list(self._recent_failures)[-missing_count:] if missing_count > 0 else []
        record_count = len(posts.ids) + len(earlier_failures)
        failure_count = len(posts.rejected) + sum(earlier_failures)
        if record_count < ERROR_RATE_WINDOW or 2 * failure_count <= record_count:
            self.error = None
        elif posts.rejected:
            location, failure, _ = posts.rejected[-1]
            self.error = f"most records are unreadable, such as {location}: {failure.cause}"

    def _log_rejected(self, posts: DecodedBatch) -> None:
        if self._log_timer.is_due(now := time.monotonic()):
            self._log_timer.reset(now)
            self._logged_count = 0
        for rejected in posts.rejected[: max(MAX_LOGGED_ERRORS - self._logged_count, 0)]:
            log.warning("skipped %s: %s", rejected.location, rejected.failure.cause)
        self._logged_count += len(posts.rejected)

    def _find_filtered_rows(self, posts: DecodedBatch) -> Iterator[tuple[int, SkipReason]]:
        if self._languages:
            for row, tags in enumerate(posts.languages):
                if tags and self._languages.isdisjoint(map(_get_primary_subtag, _to_list(tags))):
                    yield row, SkipReason.OTHER_LANGUAGE
        if self._muted_authors:
            for row, author in enumerate(posts.authors):
                if author and _normalize_author(author) in self._muted_authors:
                    yield row, SkipReason.MUTED
        if self._muted_words:
            for row in np.flatnonzero(match_phrases(posts.texts, self._muted_words)).tolist():
                yield row, SkipReason.MUTED


def explain_no_topics(learned_count: int, skipped: Mapping[str, int]) -> str:
    """Return the likely reason why a run with these document counts found no topic."""
    total_count = learned_count + sum(skipped.values())
    for reason, count in Counter(skipped).most_common(1):
        if count and count >= learned_count and reason in SKIP_EXPLANATIONS:
            return f"{count:,} of {total_count:,} records {SKIP_EXPLANATIONS[reason]}"
    if learned_count < FEW_POSTS:
        return (
            f"too few posts were read ({learned_count:,}); "
            "a topic needs several different posts that share words"
        )
    return (
        f"too few of the {learned_count:,} posts share words, or they are copies of a few texts. "
        "Check the text field and the encoding in the line 'reading ...' (--text-field, --encoding)"
    )


def _is_failure(posts: DecodedBatch, row: int) -> bool:
    return posts.skipped.get(row) in DECODE_FAILURE_REASONS


def _normalize_author(name: str) -> str:
    return name.casefold().removeprefix("@")


def _to_list(tags: Any) -> list[Any]:
    return tags if isinstance(tags, list) else [tags]


def _get_primary_subtag(tag: object) -> str:
    return str(tag).strip().lower().replace("_", "-").partition("-")[0]
