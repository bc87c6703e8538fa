"""``nplsa run``: start the service and print its final topics."""

import gc
import logging
import socket
from contextlib import ExitStack, closing
from pathlib import Path

from nplsa.errors import NplsaError
from nplsa.query.snapshot import Snapshot
from service.cli import progress
from service.cli.results import classify_files, print_summary, write_result_files
from service.cli.signals import exit_if_compiling, install_stop_handlers
from service.distributed.ray_cluster import connect_to_cluster
from service.pipeline.factory import make_empty_checkpoint
from service.pipeline.prefetch import PrefetchingReader, can_prefetch
from service.pipeline.processor import RunResult
from service.runner import Supervisor
from service.settings import ListenAddress, Settings
from service.sinks.export import ExportSpool
from service.sinks.targets import check_targets
from service.status import ServiceStatus
from service.warm_up import warm_up
from state.factory import open_store

log = logging.getLogger(__name__)


def run_service(settings: Settings) -> None:
    check_targets(settings)
    with ExitStack() as stack:
        reader_stack = stack.enter_context(ExitStack())
        prefetcher = None
        if settings.has_only_files and can_prefetch():
            prefetcher = reader_stack.enter_context(closing(PrefetchingReader(settings)))
        actor_pool = None
        if settings.ray:
            cluster = connect_to_cluster(settings.ray, settings.workers)
            actor_pool = reader_stack.enter_context(cluster)
        stop = install_stop_handlers()
        abort_stack = stack.enter_context(ExitStack())
        abort_stack.enter_context(exit_if_compiling(stop, exit_status=int(settings.is_job)))
        status = ServiceStatus(Snapshot(*make_empty_checkpoint(settings)))
        status.set_live(not settings.has_only_files)
        store = None
        if settings.store_url:
            store = stack.enter_context(closing(open_store(settings.store_url)))
        spool = None
        if settings.export:
            spool = stack.enter_context(closing(ExportSpool(settings.export)))
        address = None
        if settings.serves_http:
            from service.http.server import serve_http

            address = stack.enter_context(serve_http(status, settings))
        if settings.serves_http or not settings.is_resumable:
            warm_up()
        if not settings.is_resumable or (settings.export and not settings.is_job):
            abort_stack.close()  # From here on, exiting at once would lose records.
        gc.freeze()  # The objects allocated at start-up live until exit.
        supervisor = Supervisor(
            settings=settings,
            store=store,
            prefetcher=prefetcher,
            actor_pool=actor_pool,
            export_spool=spool,
            page_url=_get_page_url(settings, address),
            status=status,
            stop=stop,
        )
        stack.callback(status.edits.close)
        with progress.show_progress(lambda: (*status.byte_progress, status.consumed_count)):
            result = supervisor.run()
        status.set_live(False)
        reader_stack.close()
        _finish_run(result, status.get_snapshot(), settings, spool)
        abort_stack.close()
        if result and settings.listen and not settings.kafka_topics and not stop.is_set():
            log.info("the input has ended; still serving. Press Ctrl-C to stop")
            supervisor.serve_final_state(result.checkpoint)


def _get_page_url(settings: Settings, address: ListenAddress | None) -> str | None:
    """Return where the receiver of an alert can open the page."""
    if settings.public_url:
        return f"{settings.public_url.rstrip('/')}/"
    if address:
        is_wildcard = address.host in ("0.0.0.0", "::")
        host = socket.gethostname() if is_wildcard else address.host
        return f"{ListenAddress(host, address.port).url}/"
    return Path(settings.report).resolve().as_uri() if settings.report else None


def _finish_run(
    result: RunResult | None, snapshot: Snapshot, settings: Settings, spool: ExportSpool | None
) -> None:
    """Write the final outputs, and raise ``NplsaError`` if a job was interrupted."""
    snapshot = snapshot.match_granularity(settings.like)
    is_interrupted = settings.is_job and (result is None or result.is_interrupted)
    # An incomplete result replaces an earlier file only if the input cannot be read again.
    if result and not (is_interrupted and settings.is_resumable):
        if spool and spool.first_index and settings.has_only_files:
            write_result_files(snapshot, settings, classify_files(snapshot, settings))
        else:
            write_result_files(snapshot, settings, spool.read_batches() if spool else ())
    print_summary(snapshot, settings)
    if is_interrupted:
        saved = "; they are in the checkpoint" if settings.store_url else ""
        raise NplsaError(
            f"interrupted before the end of the input, after {snapshot.progress.consumed:,} "
            f"posts{saved}"
        )
