"""A user's corrections to a topic."""

from typing import NamedTuple

from msgspec import UNSET, UnsetType

from nplsa.errors import NplsaError

MAX_LABEL_LENGTH = 200


class UnknownTopicError(NplsaError):
    def __init__(self, topic_id: int) -> None:
        super().__init__(f"no published topic has the id {topic_id}")


class InvalidEditError(NplsaError):
    pass


class TopicEdit(NamedTuple):
    """With ``merge_into``, ``label`` and ``hidden`` apply to the merged topic."""

    topic_id: int
    label: str | UnsetType | None = UNSET
    """None restores the automatic label."""
    hidden: bool | UnsetType = UNSET
    merge_into: int | UnsetType = UNSET


def normalize_label(label: str) -> str:
    """Return ``label`` with its white space collapsed, or raise ``InvalidEditError``."""
    label = " ".join(label.split())
    if not 0 < len(label) <= MAX_LABEL_LENGTH:
        raise InvalidEditError(
            f"label must have 1 to {MAX_LABEL_LENGTH} characters, but has {len(label)}"
        )
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in label):
        raise InvalidEditError(f"label {label!r} has a control character or is not valid Unicode")
    return label
