"""Writes the results of each batch to the configured sinks."""

from collections import Counter
from dataclasses import dataclass

import msgspec
import numpy as np
from msgspec import structs

from consumers.decoding.batch import DecodedBatch
from consumers.decoding.skip_reasons import SkipReason
from nplsa.inference.assignments import Assignments
from nplsa.model.recording import TrackedModel
from nplsa.reporting.events import format_events
from nplsa.tracking.events import Event
from service.sinks.alerts import AlertSender
from service.sinks.base import Sink
from service.sinks.encoding import (
    encode_assignments,
    encode_dead_letters,
)
from service.sinks.export import ExportBatch, ExportSpool
from service.sinks.file import FileSink
from state.checkpoint import ConsumerProgress

LEARNED = "learned"
"""The outcome of a post that was not skipped."""
ALERT_POSITION_KEY = "webhook"


@dataclass
class OutputWriter:
    assignments: Sink | None = None
    dead_letters: Sink | None = None
    events: Sink | None = None
    alerts: AlertSender | None = None
    export_spool: ExportSpool | None = None

    def resume(self, model: TrackedModel, progress: ConsumerProgress) -> None:
        """Continue the export and the alerts from the checkpoint that ``model`` was loaded from."""
        if self.export_spool:
            self.export_spool.rewind(progress.consumed)
        if self.alerts and ALERT_POSITION_KEY in progress.outputs:
            events = model.get_events_after(progress.outputs[ALERT_POSITION_KEY])
            self.alerts.send_events(model.tracking, events)

    def write_batch(
        self, posts: DecodedBatch, assignments: Assignments, first_index: int
    ) -> Counter[str]:
        """Write the outputs of posts, and return the post count of each outcome."""
        skipped = _find_skip_reasons(posts, assignments)
        if self.assignments:
            lines = encode_assignments(posts.ids, assignments, skipped)
            self.assignments.write(lines, lambda: _build_keys(posts))
        if self.dead_letters and posts.rejected:
            lines = encode_dead_letters(posts.rejected)
            self.dead_letters.write(lines, lambda: [record.location for record in posts.rejected])
        if self.export_spool:
            self.export_spool.append_batch(ExportBatch.from_posts(first_index, posts, assignments))
        outcomes = Counter(map(str, skipped.values()))
        outcomes[LEARNED] = len(posts.ids) - len(skipped)
        return outcomes

    def write_changes(self, model: TrackedModel, events: list[Event], post_count: int) -> None:
        """Write the merges and ``events`` of the model's last batch or edit."""
        if self.export_spool:
            self.export_spool.append_merges(post_count, *model.last_merges)
        if self.alerts and events:
            self.alerts.send_events(model.tracking, events)
        if self.events and events:
            records = format_events(model.tracking, events)
            lines = msgspec.json.Encoder().encode_lines(records)
            self.events.write(lines, lambda: [f"{event.topic} {event.kind}" for event in records])

    def commit(self) -> None:
        """Let the output files replace the content that they had before this run."""
        for sink in self._get_sinks():
            if isinstance(sink, FileSink):
                sink.commit()

    def flush(self, last_event_number: int) -> dict[str, int]:
        """Make everything written durable. Return the file lengths and the alert position."""
        positions = {sink.name: sink.flush() for sink in self._get_sinks()}
        if self.alerts:
            positions[ALERT_POSITION_KEY] = self.alerts.get_position(last_event_number)
        return {name: position for name, position in positions.items() if position is not None}

    def _get_sinks(self) -> list[Sink]:
        return [sink for sink in (self.assignments, self.dead_letters, self.events) if sink]


def add_outcomes(progress: ConsumerProgress, outcomes: Counter[str]) -> ConsumerProgress:
    skipped = Counter(progress.skipped) + outcomes
    learned_count = skipped.pop(LEARNED, 0)
    return structs.replace(
        progress, learned=progress.learned + learned_count, skipped=dict(skipped)
    )


def _find_skip_reasons(posts: DecodedBatch, assignments: Assignments) -> dict[int, str]:
    rows = np.flatnonzero(assignments.weights[0] == 0)
    reasons: list[str] = [
        SkipReason.NO_TOPIC if word_count else SkipReason.NO_WORDS
        for word_count in assignments.word_counts[rows].tolist()
    ]
    return dict(zip(rows.tolist(), reasons, strict=True)) | posts.skipped


def _build_keys(posts: DecodedBatch) -> list[str]:
    """Return each post's location and id: stable across replays, and unique where ids collide."""
    return [
        f"{location} {post_id}" if post_id else location
        for post_id, location in zip(posts.ids, posts.get_locations(), strict=True)
    ]
