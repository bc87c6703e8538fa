"""Leader election and restart: acquire the lease, resume the checkpoint, run the processor."""

import logging
from contextlib import ExitStack, closing
from threading import Event

from msgspec.structs import replace

from consumers.multiplexer import SourceMultiplexer
from nplsa.errors import NplsaError, TransientError
from nplsa.model.recording import TrackedModel
from nplsa.model.state import ModelState
from nplsa.query.snapshot import Snapshot
from nplsa.retry import generate_backoff_delays
from nplsa.text.embeddings import EmbeddingModelError
from nplsa.tracking.edits import TopicEdit
from service.distributed.driver import Driver, TokenizerPool
from service.distributed.ray_cluster import ActorPool
from service.pipeline.base import BatchSource
from service.pipeline.checkpoint_schedule import CheckpointSchedule
from service.pipeline.checkpointer import Checkpointer
from service.pipeline.editing import edit_checkpoint, edit_store
from service.pipeline.factory import make_empty_checkpoint, make_multiplexer, open_writer
from service.pipeline.filtering import EmptyInputError
from service.pipeline.polling import POLL_TIMEOUT
from service.pipeline.prefetch import PrefetchingReader
from service.pipeline.processor import RunResult, StreamProcessor
from service.pipeline.reader import BatchReader
from service.settings import Settings
from service.sinks.alerts import AlertSender
from service.sinks.export import ExportSpool
from service.sinks.webhook import Webhook
from service.status import ServiceStatus
from state.base import LeaseLostError, Store, StoreError
from state.checkpoint import Checkpoint, load_checkpoint
from state.lease import Lease

log = logging.getLogger(__name__)

STANDBY_POLL_SECONDS = 0.5


class Supervisor:
    """Each period as the leader starts from a checkpoint, so one can follow any transient error."""

    def __init__(
        self,
        *,
        settings: Settings,
        store: Store | None,
        prefetcher: PrefetchingReader | None,
        actor_pool: ActorPool | None,
        export_spool: ExportSpool | None,
        page_url: str | None,
        status: ServiceStatus,
        stop: Event,
    ) -> None:
        self._settings = settings
        self._store = store
        self._prefetcher = prefetcher
        self._actor_pool = actor_pool
        self._export_spool = export_spool
        self._page_url = page_url
        self._status = status
        self._stop = stop
        self._standby_checkpoint: Checkpoint | None = None
        """The last checkpoint seen as a standby, in case the store loses it."""

    def run(self) -> RunResult | None:
        """Return None if this process was stopped while it was not the leader."""
        retry_delays = generate_backoff_delays()
        while not self._stop.is_set():
            try:
                return self._run_as_leader()
            except (TransientError, LeaseLostError) as error:
                self._status.edits.close()
                if not self._settings.is_long_running or self._stop.is_set():
                    raise
                log.warning("%s. Starting again", error)
                component = "store" if isinstance(error, LeaseLostError | StoreError) else "source"
                self._status.record_heartbeat(**{component: str(error)})
            finally:
                self._status.set_leader(False)
            self._stop.wait(next(retry_delays))
        return None

    def serve_final_state(self, checkpoint: Checkpoint) -> None:
        """Keep accepting edits after the input has ended, until the process is stopped."""

        def apply_edit(edit: TopicEdit) -> int:
            nonlocal checkpoint
            if self._store:
                checkpoint, topic_id = edit_store(self._store, edit)
            else:
                checkpoint, topic_id = edit_checkpoint(checkpoint, edit)
            self._status.publish_snapshot(Snapshot(*checkpoint))
            return topic_id

        while not self._stop.wait(POLL_TIMEOUT):
            self._status.record_heartbeat()
            self._status.mark_saved()
            self._status.edits.process_next(apply_edit)

    def _run_as_leader(self) -> RunResult | None:
        settings = self._settings
        checkpointer = None
        resumed = None
        with ExitStack() as stack:
            sources = make_multiplexer(settings)
            if self._store:
                if not (lease := self._wait_for_lease(self._store, sources)):
                    return None
                stack.enter_context(lease)
                schedule = CheckpointSchedule.from_settings(settings)
                checkpointer = Checkpointer(lease, schedule, self._status)
                stack.callback(checkpointer.close)
                resumed = self._load_latest_checkpoint(lease, sources)
            state, progress = resumed or make_empty_checkpoint(settings)
            self._status.publish_snapshot(Snapshot(state, progress))
            self._status.set_leader(True)
            self._status.edits.open()
            model = TrackedModel(state)
            batch_source = self._make_batch_source(sources, state.model)
            stack.callback(batch_source.close)
            positions = batch_source.open(progress)
            writer = open_writer(
                settings,
                stack,
                is_checkpointed=checkpointer is not None,
                saved_lengths=progress.outputs if resumed else None,
            )
            writer.export_spool = self._export_spool
            writer.alerts = self._open_alert_sender(stack)
            processor = StreamProcessor(
                settings=settings,
                model=model,
                progress=progress,
                batch_source=batch_source,
                writer=writer,
                checkpointer=checkpointer,
                status=self._status,
                stop=self._stop,
            )
            result = processor.run(positions)
            is_empty = not (result.checkpoint.progress.consumed or result.is_interrupted)
            if is_empty and sources.has_only_files:
                raise EmptyInputError(sources.names)
            return result

    def _make_batch_source(self, sources: SourceMultiplexer, model: ModelState) -> BatchSource:
        reader = self._prefetcher or BatchReader(self._settings, sources)
        if not self._actor_pool:
            return reader
        tokenizers = TokenizerPool(self._actor_pool, model)
        return Driver(reader, tokenizers, is_live=not sources.has_only_files)

    def _open_alert_sender(self, stack: ExitStack) -> AlertSender | None:
        if not (url := self._settings.webhook_url):
            return None
        webhook = stack.enter_context(closing(Webhook(url, self._status.increment_count)))
        return AlertSender(webhook, self._settings.alert_word, self._page_url)

    def _wait_for_lease(self, store: Store, sources: SourceMultiplexer) -> Lease | None:
        """Serve the leader's checkpoints until the lease is free. Return None if stopped first."""
        served_checksum = None
        while not (lease := Lease.try_acquire(store)):
            checksum = store.get_checksum()
            if checksum != served_checksum and (latest := load_checkpoint(store)):
                latest = _prepare_to_resume(latest, self._settings, sources, store.name)
                self._standby_checkpoint = latest
                self._status.publish_snapshot(Snapshot(*latest))
            if served_checksum is None:
                log.info("standing by: %s is in use by %s", store.name, store.get_owner())
            served_checksum = checksum
            self._status.record_heartbeat()
            self._status.mark_saved()
            if self._stop.wait(STANDBY_POLL_SECONDS):
                return None
        return lease

    def _load_latest_checkpoint(
        self, lease: Lease, sources: SourceMultiplexer
    ) -> Checkpoint | None:
        store_name = lease.store.name
        candidates = (load_checkpoint(lease.store, lease.token), self._standby_checkpoint)
        self._standby_checkpoint = None
        latest = max(
            filter(None, candidates), key=lambda saved: saved.progress.consumed, default=None
        )
        if latest:
            latest = _prepare_to_resume(latest, self._settings, sources, store_name)
            log.info("resuming from %s after %s posts", store_name, f"{latest.progress.consumed:,}")
        else:
            log.info("keeping state in %s", store_name)
        return latest


def _prepare_to_resume(
    checkpoint: Checkpoint, settings: Settings, sources: SourceMultiplexer, store_name: str
) -> Checkpoint:
    """Return ``checkpoint`` with this run's embedding model, or raise if it is another run's."""
    state, progress = checkpoint
    if unknown := sources.find_unknown_sources(progress.sources):
        raise NplsaError(
            f"{store_name} holds the state of another source, {unknown[0]}. Name that source too, "
            "give another --state (in Redis, add ?name=NAME), or keep its topics with "
            "`nplsa state copy --forget-sources`"
        )
    if progress.stop_words != sorted(settings.input_options.stop_word):
        saved = ",".join(progress.stop_words)
        raise NplsaError(
            f"{store_name} was made with {f'--stop-word {saved}' if saved else 'no --stop-word'}. "
            "Give the same, or another --state"
        )
    try:
        embedding = state.model.embedding.resume_with_model(settings.embedding_model)
    except EmbeddingModelError as error:
        raise NplsaError(
            f"{store_name}: {error}. Give the same --embeddings or --embedding-model, "
            "or another --state"
        ) from error
    return Checkpoint(replace(state, model=replace(state.model, embedding=embedding)), progress)
