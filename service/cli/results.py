"""What ``run`` and ``fit`` end with: the export, the report and the table of topics."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from threading import Event

from nplsa.model.classifier import Classifier
from nplsa.query.snapshot import Snapshot
from service.cli import formatting
from service.http.page import write_report
from service.pipeline.factory import make_multiplexer
from service.pipeline.filtering import explain_no_topics
from service.pipeline.reader import BatchReader
from service.settings import Settings
from service.sinks.export import ExportBatch, write_export
from state.checkpoint import ConsumerProgress

log = logging.getLogger(__name__)


def write_result_files(
    snapshot: Snapshot, settings: Settings, export_batches: Iterable[ExportBatch]
) -> None:
    if settings.export:
        write_export(settings.export, export_batches, snapshot)
    if settings.report:
        write_report(snapshot, settings.report)


def print_summary(snapshot: Snapshot, settings: Settings) -> None:
    summary = snapshot.to_dict()
    if settings.json:
        print(json.dumps(summary), flush=True)
    else:
        print(formatting.format_table(summary, with_faded=True), flush=True)
    progress = snapshot.progress
    if progress.consumed and not (summary["topics"] or summary["faded"]):
        log.warning("no topics: %s", explain_no_topics(progress.learned, progress.skipped))


def classify_files(snapshot: Snapshot, settings: Settings) -> Iterator[ExportBatch]:
    """Read the files again, and give each post its topic in ``snapshot``, without learning."""
    classifier = Classifier(snapshot.state.model, snapshot.state.model.visible_mask)
    first_index = 0
    with closing(BatchReader(settings, make_multiplexer(settings))) as reader:
        reader.open(ConsumerProgress())
        for result in reader.poll_batches(Event()):
            if result.batch:
                posts = result.batch.posts
                assignments = classifier.classify(posts.texts)
                yield ExportBatch.from_posts(first_index, posts, assignments)
                first_index += len(posts.ids)
