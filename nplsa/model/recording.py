"""A learning model together with the tracking record of its assignments."""

import zlib
from functools import partial

import numpy as np
from msgspec import UNSET, Struct
from msgspec.structs import replace

from nplsa.arrays.hash_table import find_indices, isin
from nplsa.hyperparameters import DEFAULT_PARAMS, Hyperparameters
from nplsa.inference.assignments import Assignments
from nplsa.inference.tables import NO_ID
from nplsa.inference.top_words import Word
from nplsa.jit.types import Float64Array, Int64Array
from nplsa.model.changes import ChangeKind
from nplsa.model.online import OnlineModel
from nplsa.model.state import ModelState
from nplsa.text.vocabulary import Corpus
from nplsa.tracking.batch import BatchMetadata, Deletions, PostBatch
from nplsa.tracking.edits import InvalidEditError, TopicEdit, UnknownTopicError, normalize_label
from nplsa.tracking.events import NO_TOPIC, Event
from nplsa.tracking.metric_samples import MetricSample, append_sample, is_sample_due
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.topics import Redirects, TopicStatus
from nplsa.tracking.tracker import RegistryChanges, Tracker
from nplsa.tracking.trends import compute_activity


class State(Struct, frozen=True):
    """The content of a checkpoint or snapshot. It is immutable, so any thread can read it."""

    model: ModelState
    tracking: TrackingState

    @classmethod
    def from_model(cls, model: ModelState, tracking: TrackingState | None = None) -> "State":
        """Return a state whose record has the topics of a ``model`` that changed unrecorded."""
        tracker = Tracker(tracking or TrackingState.empty())
        _reconcile_topics(tracker, model)
        tracker.update_descriptions(partial(_get_top_words, model))
        return cls(model, tracker.freeze())


class TrackedModel:
    """An ``OnlineModel`` whose assignments and topic changes are recorded."""

    def __init__(
        self, state: State | None = None, params: Hyperparameters = DEFAULT_PARAMS
    ) -> None:
        self.online_model = OnlineModel(state.model if state else None, params)
        self.last_merges = Redirects.empty()
        """The merges of the last batch or edit, in order, including those of candidates."""
        self._tracker = Tracker(state.tracking if state else TrackingState.empty())
        self._tracking = state.tracking if state else None

    @property
    def tracking(self) -> TrackingState:
        if self._tracking is None:
            self._tracking = self._tracker.freeze()
        return self._tracking

    @property
    def state(self) -> State:
        """The complete state, for a checkpoint."""
        return State(self.online_model.state, self.tracking)

    @property
    def published_state(self) -> State:
        """The state for readers."""
        return State(self.online_model.published_state, self.tracking)

    @property
    def next_topic_id(self) -> int:
        return self.online_model.next_topic_id

    @property
    def last_event_number(self) -> int:
        return self._tracker.record.events.table.last_number

    def get_events_after(self, number: int) -> list[Event]:
        return self._tracker.record.events.table.get_events_after(number)

    def reserve_topic_ids(self, next_id: int) -> None:
        """Give no new topic an id below ``next_id``."""
        self.online_model.reserve_topic_ids(next_id)

    def advance_idle_time(self, seconds: float) -> None:
        """Record that a live feed has had no posts for ``seconds`` more, so that trends expire."""
        self._tracker.set_idle_seconds(self._tracker.view.idle_seconds + seconds)
        self._tracking = None

    def learn_and_record(
        self,
        posts: PostBatch,
        deletions: Deletions,
        record_history: bool,
        corpus: Corpus | None = None,
    ) -> Assignments:
        """Learn ``posts``, or their ``corpus`` if given; record them; return their assignments."""
        times, model_times = self.accept_times(posts.times)
        assignments = self.online_model.learn_batches(
            posts.texts if corpus is None else corpus, model_times, posts.author_hashes
        )
        is_shared = (assignments.topic_sizes > 1) | assignments.published[0]
        text_mask = (assignments.sample_weights > 0) & is_shared
        metadata = BatchMetadata.from_batch(posts._replace(times=times), text_mask, deletions)
        self.record_batch(assignments, metadata, record_history)
        return assignments

    def accept_times(self, times: Float64Array) -> tuple[Float64Array, Float64Array]:
        """Advance the watermark over a batch. Return its times for the record and for the model.

        The model's times are never beyond the watermark, and are NaN in a feed without times.
        """
        self._tracking = None
        times = self._tracker.accept_times(times)
        watermark = self._tracker.view.watermark
        return times, np.minimum(times, watermark.now if watermark.has_timestamps else np.nan)

    def record_batch(
        self, assignments: Assignments, metadata: BatchMetadata, record_history: bool
    ) -> None:
        """Record a batch that the model has learned, with its times from ``accept_times``.

        ``rising`` events and metric samples are recorded only if ``record_history``.
        """
        self._tracking = None
        model = self.online_model
        self._tracker.record_batch(assignments, metadata, self._take_changes(), model.get_top_words)
        if record_history and model.post_count:
            self._tracker.record_rising_topics()
            view = self._tracker.view
            if is_sample_due(view.metric_samples, view.watermark.now, model.refresh_count):
                sample = sample_metrics(model.published_state, view)
                self._tracker.set_metric_samples(append_sample(view.metric_samples, sample))

    def apply_edit(self, edit: TopicEdit) -> int:
        """Apply ``edit`` and return the id of the resulting topic, or raise and change nothing."""
        label = normalize_label(edit.label) if isinstance(edit.label, str) else edit.label
        row = self._find_listed_row(edit.topic_id)
        if edit.merge_into is UNSET:
            self.last_merges = Redirects.empty()
        else:
            row = self._merge_rows(row, self._find_listed_row(edit.merge_into))
        topics = self._tracker.record.topics.table
        if label is not UNSET:
            topics.custom_labels[row] = label
        if edit.hidden is not UNSET:
            topics.hidden[row] = edit.hidden
        self._tracking = None
        return int(topics.ids[row])

    def _take_changes(self) -> RegistryChanges:
        changes = self.online_model.take_changes()
        is_published = changes.kinds == ChangeKind.PUBLISHED
        is_merged = changes.kinds == ChangeKind.MERGED
        self.last_merges = Redirects(changes.topic_ids[is_merged], changes.other_ids[is_merged])
        parent_ids = changes.other_ids[is_published]
        return RegistryChanges(
            published_ids=changes.topic_ids[is_published],
            parent_ids=np.where(parent_ids == NO_ID, NO_TOPIC, parent_ids),
            merges=self.last_merges,
            removed_ids=changes.topic_ids[changes.kinds == ChangeKind.REMOVED],
            retired_words=changes.retired_words,
        )

    def _find_listed_row(self, topic_id: int) -> int:
        record = self._tracker.record
        if 0 < topic_id < self.next_topic_id:
            row = int(record.find_topic_rows(record.resolve_ids(np.array([topic_id])))[0])
            if row >= 0 and record.topics.table.is_listed(row):
                return row
        raise UnknownTopicError(topic_id)

    def _merge_rows(self, source_row: int, target_row: int) -> int:
        """Return the surviving row. A retired topic has left the model, so it cannot survive one
        that has not: the merge is then reversed."""
        topics = self._tracker.record.topics.table
        if source_row == target_row:
            raise InvalidEditError(f"topic {topics.ids[source_row]} cannot be merged into itself")
        in_model = topics.statuses[[source_row, target_row]] == TopicStatus.PUBLISHED
        if in_model[0] and not in_model[1]:
            return self._merge_rows(target_row, source_row)
        self.last_merges = Redirects(topics.ids[[source_row]], topics.ids[[target_row]])
        if in_model[0]:
            source_id, target_id = topics.ids[[source_row, target_row]].tolist()
            self.online_model.merge_topics(source_id, target_id)
            self._take_changes()
        self._tracker.merge_topics(self.last_merges, np.zeros(0, np.int64))
        return target_row


def record_corpus(
    model_state: ModelState, assignments: Assignments, posts: PostBatch, deletions: Deletions
) -> State:
    """Return the state of a model that was fitted to ``posts`` at once, in no order."""
    tracker = Tracker(TrackingState.empty())
    # The watermark needs the order of time, and the samples must not depend on that of the input.
    checksums = [zlib.crc32(text.encode(errors="replace")) for text in posts.texts]
    order = np.lexsort((posts.author_hashes, np.array(checksums), posts.times))
    posts = posts.take(order)
    assignments = Assignments._make(column[..., order] for column in assignments)
    times = tracker.accept_times(posts.times)
    text_mask = (assignments.sample_weights > 0) & assignments.published[0]
    metadata = BatchMetadata.from_batch(posts._replace(times=times), text_mask, deletions)
    changes = _compare_topics(tracker, model_state)
    tracker.record_batch(assignments, metadata, changes, partial(_get_top_words, model_state))
    tracker.compact()
    return State(model_state, replace(tracker.freeze(), is_static=True))


def sample_metrics(model_state: ModelState, tracking: TrackingState) -> MetricSample:
    active_mask = compute_activity(tracking).active_mask & ~tracking.topics.hidden
    return MetricSample(
        time=tracking.watermark.now,
        refresh_count=model_state.refresh_count,
        topic_count=int(np.count_nonzero(active_mask)),
        diversity=round(model_state.diversity, 6),
        pairwise_diversity=round(model_state.pairwise_diversity, 6),
        epsilon=round(model_state.epsilon, 6),
    )


def _get_top_words(model_state: ModelState, ids: Int64Array) -> list[list[Word]]:
    topic_mask = isin(model_state.registry.ids, ids)
    words = [*model_state.get_top_words(topic_mask), []]
    return [words[row] for row in find_indices(model_state.registry.ids[topic_mask], ids).tolist()]


def _reconcile_topics(tracker: Tracker, model_state: ModelState) -> None:
    changes = _compare_topics(tracker, model_state)
    tracker.publish_and_merge(changes)
    tracker.remove_topics(changes)


def _compare_topics(tracker: Tracker, model_state: ModelState) -> RegistryChanges:
    """Return the changes that give the record the same published topics as ``model_state``."""
    view = tracker.view
    model_ids = model_state.registry.ids
    recorded_ids = view.topics.ids[view.topics.statuses == TopicStatus.PUBLISHED]
    new_ids = model_ids[~isin(model_ids, recorded_ids)]
    ended_ids = recorded_ids[~isin(recorded_ids, model_ids)]
    target_ids = model_state.registry.redirects.resolve_ids(ended_ids)
    is_merge = isin(target_ids, model_ids)
    return RegistryChanges(
        published_ids=new_ids,
        parent_ids=np.full(len(new_ids), NO_TOPIC),
        merges=Redirects(ended_ids[is_merge], target_ids[is_merge]),
        removed_ids=ended_ids[~is_merge],
        retired_words={},
    )
