"""The processor's input, whether one process reads the sources or a cluster does."""

from collections.abc import Generator
from threading import Event
from typing import Any, NamedTuple, Protocol

from consumers.decoding.batch import DecodedBatch
from nplsa.tracking.batch import PostBatch
from state.checkpoint import ConsumerProgress, DetectedFormat


class TrainingBatch(NamedTuple):
    posts: DecodedBatch
    """What the sinks need. The chunks no longer hold the raw records."""
    data: PostBatch
    """What the model needs."""
    detected_format: DetectedFormat
    is_deterministic: bool
    """Whether a restart would produce the same batch."""


class SourceStatus(NamedTuple):
    lag: int = 0
    byte_progress: tuple[int, int] = (0, 0)
    missed_count: int = 0
    """Records lost to retention since the previous poll result."""
    source_error: str | None = None
    input_error: str | None = None
    has_ended: bool = False
    """Whether the batches so far hold the whole input."""


class PollResult(NamedTuple):
    """A batch source yields one at least every few seconds, with or without a batch."""

    status: SourceStatus
    batch: TrainingBatch | None = None
    positions: dict[str, Any] | None = None
    """The source positions after the batches so far; None if later records are buffered."""


PollResults = Generator[PollResult, None, None]


class BatchSource(Protocol):
    def open(self, progress: ConsumerProgress) -> dict[str, Any]:
        """Resume from ``progress``, and return the positions, including those of new sources."""

    def is_deterministic(self) -> bool:
        """Return whether a restart would read the same records in the same order."""

    def poll_batches(self, stop: Event) -> PollResults:
        """Yield results until the sources end or ``stop`` is set."""

    def commit(self, positions: dict[str, Any], wait: bool) -> None:
        """Tell the sources that ``positions`` are in a saved checkpoint."""

    def close(self) -> None: ...
