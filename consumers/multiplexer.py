"""Reading all the sources of a run as one."""

from typing import Any

from consumers.base import Chunk, PollLimit, Source
from nplsa.errors import NplsaError

BATCH_TIMEOUT_SECONDS = 1.0
"""How long a partial batch from a live source waits for more records."""
BACKLOG_BATCH_TIMEOUT_SECONDS = 4.0
"""The same while consumer lag is positive."""
INTERLEAVED_RECORD_COUNT = 200
"""The most that one source gives at a time while several have a backlog."""


class SourceMultiplexer:
    """Reads the files first, in order, and then the live sources in turn.

    Of several live sources with a backlog, the one that is earliest in time is read.
    """

    def __init__(self, sources: list[Source]) -> None:
        names = [source.name for source in sources]
        if duplicates := {name for name in names if names.count(name) > 1}:
            raise NplsaError(f"{duplicates.pop()} is given twice, and would be learned twice")
        self._sources = sources
        self._poll_count = 0
        self._reported_missed_count = 0

    def find_unknown_sources(self, positions: dict[str, Any]) -> list[str]:
        """Return the names of the sources in a checkpoint's ``positions`` that are not these.

        The sources need not be open.
        """
        owners = {source.find_position_key(positions): source for source in self._sources}
        names = [
            owners[key].describe_mismatch(position) if key in owners else key
            for key, position in positions.items()
        ]
        return [name for name in names if name]

    def open(self, positions: dict[str, Any]) -> None:
        for source in self._sources:
            key = source.find_position_key(positions)
            source.open(None if key is None else positions[key])

    def poll(self, limit: PollLimit, timeout: float) -> list[Chunk]:
        active = self._get_active_sources()
        self._poll_count += 1
        lagging = [source for source in active if source.get_lag() and not source.error]
        if not lagging:
            return active[self._poll_count % len(active)].poll(limit, timeout / len(active))
        # One turn goes to the backlog, and one without waiting to each other source.
        others = [source for source in active if source not in lagging]
        if (turn := self._poll_count % (len(others) + 1)) < len(others):
            return others[turn].poll(limit, 0)
        if len(lagging) == 1:
            return lagging[0].poll(limit, timeout)
        earliest = min(lagging, key=lambda source: source.get_event_time())
        record_count = min(limit.record_count, INTERLEAVED_RECORD_COUNT)
        return earliest.poll(limit._replace(record_count=record_count), timeout)

    def drain(self) -> list[Chunk]:
        """Return the records that were taken from pipes and not yet polled. Reads no more."""
        return [chunk for source in self._sources for chunk in source.drain()]

    @property
    def names(self) -> list[str]:
        return [source.name for source in self._sources]

    @property
    def ended(self) -> bool:
        return not self._get_active_sources()

    @property
    def is_live(self) -> bool:
        return any(source.is_live for source in self._get_active_sources())

    @property
    def has_only_files(self) -> bool:
        return not any(source.is_live for source in self._sources)

    @property
    def error(self) -> str | None:
        return "; ".join(source.error for source in self._sources if source.error) or None

    def get_batch_timeout(self, max_timeout: float = BATCH_TIMEOUT_SECONDS) -> float | None:
        """Return the seconds to wait before a partial batch is processed.

        Return None for files. ``max_timeout`` is ignored while consumer lag is positive.
        """
        if not self.is_live:
            return None
        if self.get_lag() and not self.error:
            return BACKLOG_BATCH_TIMEOUT_SECONDS
        return min(BATCH_TIMEOUT_SECONDS, max_timeout)

    def take_missed_count(self) -> int:
        """Return the number of records missed since the last call."""
        total = sum(source.missed_count for source in self._sources)
        increase = total - self._reported_missed_count
        self._reported_missed_count = total
        return increase

    def get_positions(self) -> dict[str, Any]:
        positions = {source.name: source.get_position() for source in self._sources}
        return {name: position for name, position in positions.items() if position is not None}

    def commit(self, positions: dict[str, Any], wait: bool) -> None:
        for source in self._sources:
            if source.name in positions:
                source.commit(positions[source.name], wait)

    def is_deterministic(self) -> bool:
        live_count = sum(source.is_live for source in self._sources)
        return live_count <= 1 and all(source.is_deterministic() for source in self._sources)

    def get_lag(self) -> int:
        return sum(source.get_lag() for source in self._sources)

    def get_byte_progress(self) -> tuple[int, int]:
        progress = [source.get_byte_progress() for source in self._sources]
        return sum(read for read, _ in progress), sum(total for _, total in progress)

    def close(self) -> None:
        for source in self._sources:
            source.close()

    def _get_active_sources(self) -> list[Source]:
        unfinished = [source for source in self._sources if not source.ended]
        return [source for source in unfinished if not source.is_live][:1] or unfinished
