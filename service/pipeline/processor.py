"""The loop: poll a batch, learn it, write the outputs, apply edits, and checkpoint when due."""

import time
from collections.abc import Callable
from contextlib import closing
from threading import Event
from typing import Any, NamedTuple

from msgspec.structs import replace

from nplsa.errors import NplsaError
from nplsa.inference.assignments import Assignments
from nplsa.model.recording import TrackedModel
from nplsa.query.snapshot import Snapshot
from nplsa.tracking.edits import TopicEdit
from service.pipeline.base import BatchSource, PollResult, PollResults, SourceStatus, TrainingBatch
from service.pipeline.checkpointer import Checkpointer
from service.pipeline.reader import to_deletions
from service.settings import Settings
from service.sinks.writer import LEARNED, OutputWriter, add_outcomes
from service.status import ServiceStatus
from state.base import StoreError
from state.checkpoint import Checkpoint, ConsumerProgress

RESERVED_ID_COUNT = 1_000_000
IDLE_STEP_SECONDS = 5.0
"""How often the model is told that time has passed on a live feed without posts."""


class RunResult(NamedTuple):
    checkpoint: Checkpoint
    is_interrupted: bool
    """Whether a stop request came before the end of the input."""


class StreamProcessor:
    """Owns the model. It changes it only under the snapshot lock, and readers get copies."""

    def __init__(
        self,
        *,
        settings: Settings,
        model: TrackedModel,
        progress: ConsumerProgress,
        batch_source: BatchSource,
        writer: OutputWriter,
        checkpointer: Checkpointer | None,
        status: ServiceStatus,
        stop: Event,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings = settings
        self._model = model
        self._progress = progress
        self._batch_source = batch_source
        self._writer = writer
        self._checkpointer = checkpointer
        self._status = status
        self._stop = stop
        self._clock = clock
        self._last_event_number = model.last_event_number
        self._idle_since = clock()
        self._has_input_ended = False
        model.reserve_topic_ids(progress.reserved_ids)

    def run(self, positions: dict[str, Any]) -> RunResult:
        """Process batches until the sources end or ``stop`` is set, and save a checkpoint."""
        self._start(positions)
        with closing(self._batch_source.poll_batches(self._stop)) as results:
            while isinstance(result := _poll_next(results), PollResult):
                self._record_poll(result.status)
                if result.batch:
                    self._process_batch(result.batch)
                if result.positions is not None:
                    self._update_progress(sources=result.positions)
                self._advance_idle_time(result.status)
                self._status.edits.process_next(self._apply_edit)
                self._checkpoint_if_due()
        return self._finish(source_error=result)

    def _start(self, positions: dict[str, Any]) -> None:
        self._writer.resume(self._model, self._progress)
        self._update_progress(sources=positions)
        self._extend_id_reservation(is_required=not self._batch_source.is_deterministic())
        self._save_checkpoint(retry_forever=self._settings.is_long_running)

    def _finish(self, source_error: NplsaError | None) -> RunResult:
        is_interrupted = self._stop.is_set() and not self._has_input_ended
        if self._progress.consumed and not (source_error or is_interrupted):
            self._writer.commit()
        if self._writer.alerts:
            self._writer.alerts.drain(self._stop)
        self._update_progress(reserved_ids=0)
        checkpoint = self._save_checkpoint(retry_forever=False)
        self._status.publish_snapshot(Snapshot(*checkpoint))
        if source_error:
            raise source_error
        return RunResult(checkpoint, is_interrupted)

    def _record_poll(self, source: SourceStatus) -> None:
        self._has_input_ended = source.has_ended
        self._status.record_poll(source.lag, source.byte_progress, source.missed_count)
        self._status.record_heartbeat(
            source=source.source_error,
            input=source.input_error,
            store=self._checkpointer.error if self._checkpointer else None,
        )

    def _process_batch(self, batch: TrainingBatch) -> None:
        if self._extend_id_reservation(is_required=not batch.is_deterministic):
            self._save_checkpoint(retry_forever=True)
        started_at = self._clock()
        deletions = to_deletions(batch.posts)
        first_new_id = self._model.next_topic_id
        with self._status.snapshots.lock_model():
            assignments = self._model.learn_and_record(
                batch.data, deletions, self._settings.records_history
            )
            if self._checkpointer:
                self._checkpointer.lease.raise_if_lost()
                self._checkpointer.record_batch(len(batch.posts.ids), any(deletions))
            self._write_results(batch, assignments)
            self._publish_changes()
        if self._settings.serves_http:
            spawn_count = self._model.next_topic_id - first_new_id
            self._status.record_batch(assignments, spawn_count, self._clock() - started_at)

    def _write_results(self, batch: TrainingBatch, assignments: Assignments) -> None:
        outcomes = self._writer.write_batch(batch.posts, assignments, self._progress.consumed)
        self._progress = add_outcomes(self._progress, outcomes)
        self._update_progress(detected_format=batch.detected_format)
        self._status.record_outcomes(outcomes, self._progress.consumed)
        if outcomes[LEARNED]:
            self._idle_since = self._clock()
            # A job that can simply be run again replaces earlier outputs only when it succeeds.
            if self._checkpointer or not self._settings.has_only_files:
                self._writer.commit()

    def _publish_changes(self) -> None:
        """Write the model's new events and merges, and mark the readers' snapshot as outdated."""
        events = self._model.get_events_after(self._last_event_number)
        self._last_event_number = self._model.last_event_number
        self._writer.write_changes(self._model, events, self._progress.consumed)
        self._status.snapshots.invalidate(self._build_snapshot)
        self._status.record_events((event.kind for event in events), self._last_event_number)

    def _build_snapshot(self) -> Snapshot:
        return Snapshot(self._model.published_state, self._progress)

    def _advance_idle_time(self, source: SourceStatus) -> None:
        idle_seconds = self._clock() - self._idle_since
        if idle_seconds < IDLE_STEP_SECONDS:
            return
        self._idle_since += idle_seconds
        if self._status.is_live and not source.lag:
            with self._status.snapshots.lock_model():
                self._model.advance_idle_time(idle_seconds)
                self._status.snapshots.invalidate(self._build_snapshot)

    def _apply_edit(self, edit: TopicEdit) -> int:
        """Return the id of the resulting topic, once the edit is in a checkpoint."""
        checkpointer = self._checkpointer
        if checkpointer and checkpointer.error:
            raise StoreError(f"edits cannot be saved at present: {checkpointer.error}")
        with self._status.snapshots.lock_model():
            topic_id = self._model.apply_edit(edit)
            self._publish_changes()
            self._status.publish_snapshot(self._build_snapshot())
        if checkpointer:
            if not checkpointer.try_save(self._build_checkpoint()):
                raise StoreError(f"the edit is applied, but not saved yet: {checkpointer.error}")
            self._batch_source.commit(self._progress.sources, wait=False)
        return topic_id

    def _extend_id_reservation(self, is_required: bool) -> bool:
        """Reserve topic ids, so that a restart that is not an exact replay cannot reuse them.

        Return whether the reservation must be saved before the next batch is learned.
        """
        next_id = self._model.next_topic_id
        if not self._checkpointer or not (is_required or self._progress.reserved_ids > next_id):
            return False
        if self._progress.reserved_ids < next_id + RESERVED_ID_COUNT // 2:
            self._update_progress(reserved_ids=next_id + RESERVED_ID_COUNT)
        saved = self._checkpointer.saved_progress
        return saved is not None and saved.reserved_ids < next_id + RESERVED_ID_COUNT // 10

    def _checkpoint_if_due(self) -> None:
        if not self._checkpointer:
            self._status.mark_saved()
            return
        self._checkpointer.lease.raise_if_lost()
        if saved := self._checkpointer.poll_saved():
            self._batch_source.commit(saved.sources, wait=False)
        if self._checkpointer.is_due(self._progress):
            self._checkpointer.start_save(self._build_checkpoint())

    def _save_checkpoint(self, retry_forever: bool) -> Checkpoint:
        checkpoint = self._build_checkpoint()
        if self._checkpointer:
            self._checkpointer.save_now(checkpoint, self._stop if retry_forever else None)
            self._batch_source.commit(checkpoint.progress.sources, wait=not retry_forever)
        return checkpoint

    def _build_checkpoint(self) -> Checkpoint:
        """Flush the outputs first. The commit order is: outputs, checkpoint, source offsets."""
        self._update_progress(outputs=self._writer.flush(self._last_event_number))
        with self._status.snapshots.lock_model():
            return Checkpoint(self._model.state, self._progress)

    def _update_progress(self, **changes: object) -> None:
        self._progress = replace(self._progress, **changes)


def _poll_next(results: PollResults) -> PollResult | NplsaError | None:
    """Return a source's error instead of raising it, so that earlier batches are saved first."""
    try:
        return next(results, None)
    except NplsaError as error:
        return error
