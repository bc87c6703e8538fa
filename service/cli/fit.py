"""``nplsa fit``: read a whole corpus, fit a model to it, and print the topics."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import chain
from threading import Event

from consumers.decoding.batch import DecodedBatch
from nplsa.batch.fitting import FitOptions, fit_corpus
from nplsa.errors import NplsaError
from nplsa.inference.assignments import Assignments
from nplsa.model.recording import State, record_corpus
from nplsa.model.state import ModelState
from nplsa.query.snapshot import Snapshot
from service.cli.results import print_summary, write_result_files
from service.distributed.driver import TokenizerPool
from service.distributed.ray_cluster import connect_to_cluster
from service.pipeline.factory import make_empty_checkpoint, make_multiplexer, open_writer
from service.pipeline.filtering import EmptyInputError, PostFilter
from service.pipeline.polling import poll_chunks
from service.pipeline.reader import to_deletions, to_post_batch
from service.settings import Settings
from service.sinks.export import ExportBatch
from service.sinks.targets import check_targets
from service.sinks.writer import add_outcomes
from state.checkpoint import Checkpoint, DetectedFormat
from state.factory import open_store
from state.lease import Lease


def fit_files(settings: Settings, options: FitOptions) -> None:
    check_targets(settings)
    with ExitStack() as stack:
        lease = None
        if settings.state:
            store = stack.enter_context(closing(open_store(settings.state)))
            lease = stack.enter_context(Lease.acquire_or_raise(store))
            if store.get_checksum():
                raise NplsaError(f"{store.name} already holds a model; give another --state")
        writer = open_writer(settings, stack)
        empty_state, progress = make_empty_checkpoint(settings)
        posts = read_all_posts(settings)
        state, assignments = _fit_posts(posts, settings, empty_state, options)
        progress = add_outcomes(progress, writer.write_batch(posts, assignments, 0))
        writer.commit()
        writer.flush(state.tracking.last_event_number)
        if lease:
            lease.store.save(lease.token, Checkpoint(state, progress).encode())
    snapshot = Snapshot(state, progress)
    write_result_files(snapshot, settings, [ExportBatch.from_posts(0, posts, assignments)])
    print_summary(snapshot, settings)


def read_all_posts(settings: Settings) -> DecodedBatch:
    with closing(make_multiplexer(settings)) as sources:
        sources.open({})
        chunks = list(chain.from_iterable(poll_chunks(sources, Event())))
    post_filter = PostFilter(settings.input_options, DetectedFormat())
    posts = post_filter.decode_and_filter(chunks)
    post_filter.record_errors(posts)
    post_filter.source_errors.raise_if_unreadable()
    if not posts.ids:
        raise EmptyInputError(settings.source_names)
    return posts


def _fit_posts(
    posts: DecodedBatch, settings: Settings, empty_state: State, options: FitOptions
) -> tuple[State, Assignments]:
    texts = _tokenize_on_cluster(posts.texts, settings, empty_state.model)
    post_batch = to_post_batch(posts)
    model_state, assignments = fit_corpus(
        texts, empty_state.model, options, post_batch.author_hashes
    )
    return record_corpus(model_state, assignments, post_batch, to_deletions(posts)), assignments


def _tokenize_on_cluster(texts: list[str], settings: Settings, model: ModelState) -> Sequence[str]:
    """Return ``texts`` with their tokens, or unchanged if ``settings`` name no cluster."""
    if not settings.ray:
        return texts
    with (
        connect_to_cluster(settings.ray, settings.workers) as pool,
        closing(TokenizerPool(pool, model)) as tokenizers,
    ):
        return tokenizers.tokenize_corpus(texts)
