"""What a file tells the decoder beyond its records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from consumers.base import Chunk
from consumers.decoding.fields import FieldPath


@dataclass
class FileInfo:
    """It is filled in while the file is read."""

    encoding: str | None = None
    """None for as long as the content is ASCII or is known to be UTF-8."""
    layout: str | None = None
    """Where in the file the records are, if that was a choice; for the log."""
    list_path: FieldPath = ()
    """The list of a JSON document whose items are the records."""
    sample: list[bytes] = field(default_factory=list)
    """The first records, so that a resumed run and every worker select the same fields."""
    read_again: Callable[[], Iterator[list[bytes]]] | None = None
    """Reads all records from the start; None for a pipe."""


@dataclass
class FileChunk(Chunk):
    file: FileInfo = field(default_factory=FileInfo)
