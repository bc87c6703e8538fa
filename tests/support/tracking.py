"""A tracker that is fed scripted assignments, so that its tests need no model."""

import numpy as np

from nplsa.arrays.hashing import hash_authors
from nplsa.inference.assignments import Assignments
from nplsa.inference.top_words import Word
from nplsa.reporting.catalog import TopicCatalog
from nplsa.tracking.batch import BatchMetadata, Deletions, PostBatch
from nplsa.tracking.events import NO_TOPIC
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.topics import Redirects
from nplsa.tracking.tracker import RegistryChanges, Tracker

START_TIME = 1_767_225_600
CHATTER_ID = 10**6
"""A candidate for the posts that are about nothing."""


class ScriptedFeed:
    """Post ``n`` has the id ``"n"``, and by default an author and a text of its own."""

    def __init__(self, words=None, seed=0):
        self.tracker = Tracker(TrackingState.empty())
        self.words = words or {}
        self.random = np.random.default_rng(seed)
        self.post_count = 0
        self.now = START_TIME

    @property
    def catalog(self):
        return TopicCatalog(self.tracker.freeze())

    def get_detail(self, topic_id):
        return self.catalog.get_detail(topic_id)

    def get_events(self, kind):
        events = self.tracker.view.get_events_after(0)
        return [event.topic_id for event in events if event.kind == kind]

    def record(
        self,
        topic_ids=(),
        *,
        times=None,
        texts=None,
        authors=None,
        weights=1.0,
        original_ids=None,
        fingerprints=None,
        publish=(),
        merge=(),
        remove=(),
        deletions=None,
    ):
        """Record one batch. ``merge`` holds (source id, target id) pairs."""
        count = len(topic_ids)
        ids = [str(self.post_count + row) for row in range(count)]
        self.post_count += count
        times = np.full(count, self.now if times is None else times, float)
        posts = PostBatch(
            ids=ids,
            texts=texts or [f"a{name} b{name} c{name} topic" for name in ids],
            times=self.tracker.accept_times(times),
            author_hashes=hash_authors(authors or [f"user{name}" for name in ids]),
            original_ids=original_ids,
            fingerprints=fingerprints,
        )
        assignments = Assignments.empty(count)
        assignments.topic_ids[0] = topic_ids
        assignments.weights[0] = 1
        assignments.sample_weights[:] = weights
        changes = RegistryChanges(
            published_ids=np.array(publish, np.int64),
            parent_ids=np.full(len(publish), NO_TOPIC),
            merges=Redirects(*np.array(merge, np.int64).reshape(-1, 2).T.copy()),
            removed_ids=np.array(remove, np.int64),
            retired_words={},
        )
        text_mask = assignments.sample_weights > 0
        metadata = BatchMetadata.from_batch(posts, text_mask, deletions or Deletions())
        self.tracker.record_batch(assignments, metadata, changes, self._get_top_words)
        self.tracker.record_rising_topics()

    def run(self, minutes, rates, chatter_rate=600, **options):
        """Record a batch a minute, with Poisson counts at ``rates`` posts a minute by topic id."""
        rates = rates | {CHATTER_ID: chatter_rate}
        for _ in range(minutes):
            topic_ids = np.repeat(list(rates), self.random.poisson(list(rates.values())))
            times = self.now + np.linspace(0, 60, len(topic_ids), endpoint=False)
            self.now += 60
            self.record(self.random.permutation(topic_ids), times=times, **options)
            options.pop("publish", None)

    def _get_top_words(self, ids):
        words = [self.words.get(topic_id, f"word{topic_id}").split() for topic_id in ids.tolist()]
        return [[Word(word, 1 / (2 + rank)) for rank, word in enumerate(row)] for row in words]
