"""The reasons for which a record is not learned."""

from enum import StrEnum


class SkipReason(StrEnum):
    """The values are public: they are JSON values, metric labels and checkpoint keys."""

    MALFORMED = "malformed"
    TOO_LARGE = "too_large"
    NOT_A_POST = "not_a_post"
    PRIVATE = "private"
    PLACEHOLDER = "placeholder"
    OTHER_LANGUAGE = "other_language"
    MUTED = "muted"
    NO_WORDS = "no_words"
    NO_TOPIC = "no_topic"


DECODE_FAILURE_REASONS = frozenset({SkipReason.MALFORMED, SkipReason.TOO_LARGE})
"""The reasons of records that are logged and written to the dead letters."""
