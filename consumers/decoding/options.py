"""Settings that control how records are decoded and filtered."""

from dataclasses import dataclass, field

from consumers.decoding.fields import FieldMapping


@dataclass(frozen=True)
class InputOptions:
    """How records are read, and which posts and words are left out."""

    fields: FieldMapping = field(default_factory=FieldMapping)
    encoding: str | None = None
    date_order: str | None = None
    timezone: str | None = None
    lang: tuple[str, ...] = ()
    stop_word: tuple[str, ...] = ()
    mute_word: tuple[str, ...] = ()
    mute_author: tuple[str, ...] = ()
