"""Events with their topics' labels: for the event outputs, lineages and alerts."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict

from nplsa.reporting.examples import select_examples
from nplsa.reporting.schemas import Alert, EventRecord
from nplsa.reporting.search import get_search_keys, parse_terms
from nplsa.reporting.series import format_timestamps
from nplsa.tracking.events import Event, EventKind
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.columns import find_rows, take_rows
from nplsa.tracking.trends import find_automated_topics

ALERT_KINDS = (EventKind.PUBLISHED, EventKind.RISING)
ALERT_EXAMPLE_COUNT = 3


def format_events(tracking: TrackingState, events: Sequence[Event]) -> list[EventRecord]:
    """Labels are the present ones, so that no event keeps the text of a deleted post."""
    ids = [event.topic_id for event in events] + [event.other_id or 0 for event in events]
    labels: dict[int | None, str | None] = {
        topic_id: tracking.topics.get_label(row) or None
        for topic_id, row in _find_topic_rows(tracking, ids).items()
    }
    times = format_timestamps(tracking, np.array([event.time for event in events], np.int64))
    return [
        EventRecord(
            kind=event.kind,
            topic=event.topic_id,
            other=event.other_id,
            label=labels.get(event.topic_id),
            other_label=labels.get(event.other_id),
            time=time,
            number=event.number,
        )
        for event, time in zip(events, times, strict=True)
    ]


def build_lineage(tracking: TrackingState, row: int) -> list[EventRecord]:
    topic_id = int(tracking.topics.ids[row])
    events = tracking.events
    rows = np.flatnonzero((events.topic_ids == topic_id) | (events.other_ids == topic_id))
    born = EventRecord(
        kind="born",
        topic=topic_id,
        other=None,
        label=tracking.topics.get_label(row),
        other_label=None,
        time=format_timestamps(tracking, tracking.counts.first_seen[[row]])[0],
        number=None,
    )
    return [born, *format_events(tracking, take_rows(events, rows).to_list())]


def build_alerts(
    tracking: TrackingState, events: Sequence[Event], alert_words: Sequence[str] = ()
) -> list[Alert]:
    """Return the ``published`` and ``rising`` events of topics that are not hidden or automated.

    If there are ``alert_words``, a topic must have one of them as a whole word.
    """
    events = [event for event in events if event.kind in ALERT_KINDS]
    if not events:
        return []
    topics = tracking.topics
    mask = topics.listed_mask & ~topics.hidden & ~find_automated_topics(tracking)
    rows = _find_topic_rows(tracking, [event.topic_id for event in events])
    phrases = [{"".join(parts) for parts in parse_terms(word)} for word in alert_words]
    alerts = []
    for record in format_events(tracking, events):
        row = rows.get(record.topic)
        if row is None or not mask[row]:
            continue
        if phrases and not _has_phrase(get_search_keys(topics, row), phrases):
            continue
        alert = Alert(
            **asdict(record),
            words=topics.descriptions[row].words.split(),
            posts=int(tracking.counts.post_counts[row]),
            examples=select_examples(tracking, row, ALERT_EXAMPLE_COUNT),
        )
        alerts.append(alert)
    return alerts


def _has_phrase(search_keys: str, phrases: list[set[str]]) -> bool:
    keys = set(search_keys.split())
    return any(phrase and phrase <= keys for phrase in phrases)


def _find_topic_rows(tracking: TrackingState, ids: list[int]) -> dict[int, int]:
    rows, _ = find_rows(tracking.topics.ids, np.array(ids, np.int64))
    return dict(zip(tracking.topics.ids[rows].tolist(), rows.tolist(), strict=True))
