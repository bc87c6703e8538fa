"""The state that the loop shares with other threads: the snapshot, health and counters."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future

import numpy as np

from nplsa.inference.assignments import Assignments
from nplsa.jit.types import Array
from nplsa.query.snapshot import Snapshot
from nplsa.tracking.edits import TopicEdit
from service.edit_queue import EditQueue
from service.snapshot_publisher import SnapshotPublisher

DURATION_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
DIVERGENCE_BUCKETS = (0.2, 0.4, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 1)


class Histogram:
    """A Prometheus histogram. ``counts`` is cumulative, and its last entry is the total."""

    def __init__(self, bounds: tuple[float, ...]) -> None:
        self.bounds = bounds
        self.counts = np.zeros(len(bounds) + 1, int)
        self.sum = 0.0
        self._edges = np.array([*bounds, np.inf])

    def observe(self, values: Array | list[float]) -> None:
        ordered = np.sort(values)
        self.counts += ordered.searchsorted(self._edges, "right")
        self.sum += float(ordered.sum())


class ServiceStatus:
    """Any thread may read the attributes. Only the methods assign them."""

    def __init__(self, snapshot: Snapshot, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.snapshots = SnapshotPublisher(snapshot, clock)
        self.edits = EditQueue()
        self.errors: dict[str, str | None] = {"start": "starting"}
        """Why the service is not ready, by component: start, source, input or store."""
        self.is_leader = False
        self.is_live = False
        """Whether more posts can arrive: false for files, and once the input has ended."""
        self.lag = 0
        self.byte_progress = (0, 0)
        self.consumed_count = 0
        """Posts consumed over the model's lifetime."""
        self.last_event_number = 0
        self.heartbeat_at = clock()
        self.saved_at = clock()
        """When the store last held everything that had been learned."""
        self.checkpoint_bytes = 0
        self.counts = Counter[str]()
        """Since the process started: events by kind, spawns, missed records and failures."""
        self.document_counts = Counter[str]()
        """Since the process started: posts by outcome, which is ``learned`` or a skip reason."""
        self.divergence_ratios = Histogram(DIVERGENCE_BUCKETS)
        self.refresh_seconds = Histogram(DURATION_BUCKETS)
        self.checkpoint_seconds = Histogram(DURATION_BUCKETS)

    @property
    def heartbeat_age(self) -> float:
        return self._clock() - self.heartbeat_at

    def get_snapshot(self) -> Snapshot:
        """Return the latest snapshot. It is built on demand, so this can block briefly."""
        return self.snapshots.get_snapshot()

    def submit_edit(self, edit: TopicEdit) -> Future[int]:
        """Return a future for the resulting topic's id, set once the edit is in a checkpoint."""
        return self.edits.submit(edit)

    def publish_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshots.publish(snapshot)
        self.consumed_count = snapshot.progress.consumed
        self.last_event_number = snapshot.state.tracking.last_event_number

    def set_leader(self, is_leader: bool) -> None:
        self.is_leader = is_leader

    def set_live(self, is_live: bool) -> None:
        self.is_live = is_live

    def increment_count(self, name: str, count: int = 1) -> None:
        self.counts[name] += count

    def record_heartbeat(self, **errors: str | None) -> None:
        """Record that the loop is alive, and replace the readiness errors."""
        self.heartbeat_at = self._clock()
        self.errors = errors

    def record_poll(self, lag: int, byte_progress: tuple[int, int], missed_count: int) -> None:
        self.lag = lag
        self.byte_progress = byte_progress
        self.counts["missed"] += missed_count

    def record_outcomes(self, outcomes: Mapping[str, int], consumed_count: int) -> None:
        # A new Counter, because a scrape may be iterating over the old one.
        self.document_counts = self.document_counts + Counter(outcomes)
        self.consumed_count = consumed_count

    def record_batch(self, assignments: Assignments, spawn_count: int, seconds: float) -> None:
        ratios = assignments.divergence_ratios[assignments.sample_weights > 0]
        self.divergence_ratios.observe(np.maximum(ratios, 0))
        self.refresh_seconds.observe([seconds])
        self.counts["spawns"] += spawn_count

    def record_events(self, kinds: Iterable[str], last_event_number: int) -> None:
        self.counts.update(kinds)
        self.last_event_number = last_event_number

    def record_checkpoint(self, started_at: float, byte_count: int) -> None:
        self.checkpoint_seconds.observe([self._clock() - started_at])
        self.saved_at = started_at
        self.checkpoint_bytes = byte_count

    def mark_saved(self) -> None:
        """Record that nothing is waiting for a checkpoint."""
        self.saved_at = self._clock()
