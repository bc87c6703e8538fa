"""Prometheus metrics, computed at each scrape.

Counters count the work of this process and start at zero, as ``rate`` expects. Totals that are
restored from a checkpoint are gauges.
"""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.utils import floatToGoString

from consumers.decoding.skip_reasons import SkipReason
from nplsa.query.snapshot import Snapshot
from service.status import Histogram, ServiceStatus

OUTCOMES = ("learned", *SkipReason)
EVENT_KINDS = ("published", "rising", "merged", "split", "retired")
TOP_TOPIC_COUNT = 10
"""The largest topics have their own series, labelled by rank, which bounds the cardinality."""

COUNTERS = {
    "spawns": ("spawns", "Candidate topics that were spawned."),
    "missed_records": ("missed", "Records that a source dropped before they were read."),
    "checkpoint_failures": ("checkpoint_failures", "Checkpoints that could not be saved."),
    "webhook_failures": ("webhook_failures", "Webhook requests that failed."),
    "webhook_dropped": ("webhook_dropped", "Events that the webhook never received."),
}
"""For each metric, its key in ``ServiceStatus.counts`` and its help text."""


def build_registry(status: ServiceStatus, snapshot: Snapshot) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Collector(status, snapshot))
    ProcessCollector(registry=registry)
    return registry


@dataclass(eq=False)
class _Collector:
    status: ServiceStatus
    snapshot: Snapshot

    def collect(self) -> Iterator[Metric]:
        yield from _collect_counters(self.status)
        yield from _collect_health(self.status)
        yield from _collect_histograms(self.status)
        yield from _collect_model(self.snapshot)


def _collect_counters(status: ServiceStatus) -> Iterator[Metric]:
    yield _add_samples(
        CounterMetricFamily("nplsa_documents", "Posts consumed, by outcome.", labels=["outcome"]),
        {outcome: status.document_counts[outcome] for outcome in OUTCOMES},
    )
    yield _add_samples(
        CounterMetricFamily("nplsa_topic_events", "Topic events, by kind.", labels=["kind"]),
        {kind: status.counts[kind] for kind in EVENT_KINDS},
    )
    for name, (key, description) in COUNTERS.items():
        yield CounterMetricFamily(f"nplsa_{name}", description, value=status.counts[key])


def _collect_health(status: ServiceStatus) -> Iterator[Metric]:
    errors = status.errors
    checkpoint_age = time.monotonic() - status.saved_at
    yield from _build_gauges(
        leader=("1 in the instance that writes the state, 0 in a standby.", status.is_leader),
        source_up=("0 while a source is unreachable.", not errors.get("source")),
        store_up=("0 while checkpoints cannot be saved.", not errors.get("store")),
        input_unreadable=("1 while most records cannot be decoded.", bool(errors.get("input"))),
        poll_age_seconds=("Time since the loop's last iteration.", status.heartbeat_age),
        consumer_lag=("Records waiting in Kafka.", status.lag),
        checkpoint_age_seconds=("Time since the saved state was up to date.", checkpoint_age),
        checkpoint_size_bytes=("The size of the last checkpoint.", status.checkpoint_bytes),
    )


def _collect_histograms(status: ServiceStatus) -> Iterator[Metric]:
    yield _build_histogram(
        "misfit_ratio",
        "A post's divergence from the topics over its divergence from the background.",
        status.divergence_ratios,
    )
    yield _build_histogram(
        "refresh_duration_seconds", "Time to learn a batch.", status.refresh_seconds
    )
    yield _build_histogram(
        "checkpoint_duration_seconds", "Time to save a checkpoint.", status.checkpoint_seconds
    )


def _collect_model(snapshot: Snapshot) -> Iterator[Metric]:
    overview = snapshot.get_overview(limit=TOP_TOPIC_COUNT)
    model = snapshot.state.model
    documents = overview.documents
    yield _add_samples(
        GaugeMetricFamily(
            "nplsa_lifetime_documents",
            "Posts consumed over the model's lifetime, by outcome.",
            labels=["outcome"],
        ),
        dict.fromkeys(OUTCOMES, 0) | {"learned": documents.learned} | documents.skipped,
    )
    yield from _build_gauges(
        topics=("Active published topics.", overview.topic_count),
        diversity=("The diversity that steers epsilon.", overview.diversity),
        pairwise_diversity=("Mean distance between topics.", overview.pairwise_diversity),
        epsilon=("The divergence above which a post spawns a topic.", overview.epsilon),
        unassigned_ratio=("Share of recent posts in no published topic.", model.unassigned_ratio),
        words=("Words in the vocabulary.", model.vocabulary.size),
    )
    sizes = GaugeMetricFamily(
        "nplsa_top_topic_documents", "Recent post counts of the largest topics.", labels=["rank"]
    )
    names = GaugeMetricFamily(
        "nplsa_top_topic_info", "The topic at each rank.", labels=["rank", "id", "label"]
    )
    for rank, topic in enumerate(overview.topics, 1):
        sizes.add_metric([str(rank)], topic.documents)
        names.add_metric([str(rank), str(topic.id), topic.label], 1)
    yield from (sizes, names)


def _add_samples(
    family: CounterMetricFamily | GaugeMetricFamily, value_by_label: Mapping[str, int]
) -> Metric:
    for label, value in value_by_label.items():
        family.add_metric([str(label)], value)
    return family


def _build_gauges(**gauges: tuple[str, float]) -> Iterator[Metric]:
    """Yield a gauge for each keyword, whose value is the help text and the sample."""
    for name, (description, value) in gauges.items():
        yield GaugeMetricFamily(f"nplsa_{name}", description, value=value)


def _build_histogram(name: str, description: str, histogram: Histogram) -> Metric:
    bounds = [*map(floatToGoString, histogram.bounds), "+Inf"]
    buckets = list(zip(bounds, histogram.counts.tolist(), strict=True))
    return HistogramMetricFamily(f"nplsa_{name}", description, buckets, histogram.sum)
