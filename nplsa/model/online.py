"""The online model: posts in, each post's topics out."""

from functools import cached_property

import numpy as np

from nplsa.arrays.documents import Documents
from nplsa.hyperparameters import DEFAULT_PARAMS, Hyperparameters
from nplsa.inference.assignments import NO_ROW, Assignments
from nplsa.inference.storage import select_topics
from nplsa.inference.tables import NO_TOPIC, Tables, find_published_topics, pack_params
from nplsa.inference.top_words import Word, find_top_words
from nplsa.jit.types import Array, Float64Array, Int64Array
from nplsa.model.admission import HISTORY_SIZE, NO_POST, Admission, PostColumns, admit_posts
from nplsa.model.changes import ChangeKind, TopicChanges
from nplsa.model.compaction import compact_tables, find_expired_topics
from nplsa.model.learner import Learner
from nplsa.model.registry import IdRedirects
from nplsa.model.state import ModelState
from nplsa.selection.merge import MERGE
from nplsa.text.vocabulary import Corpus, Vocabulary, count_posts, take_posts


class OnlineModel:
    """Learns a feed in place. It is not thread-safe; its frozen states are."""

    def __init__(
        self, state: ModelState | None = None, params: Hyperparameters = DEFAULT_PARAMS
    ) -> None:
        state = state or ModelState.empty()
        self.params = params
        self.vocabulary = Vocabulary(state.vocabulary)
        self.embedding = state.embedding
        tables = state.tables.copy(state.vocabulary.size)._replace(params=pack_params(params))
        if not state.post_count:
            tables.feed["epsilon"] = params.default_epsilon
        row_count = len(state.window.posts)
        self._learner = Learner(tables, state.window.copy_rows(0, row_count), row_count, params)
        self._learner.prepare(self.vocabulary.generic_mask)
        self._admission = state.admission.copy()
        self._epsilon_search = state.epsilon_search
        self._redirects = [state.redirects]
        self._changes: list[TopicChanges] = []
        self._published_indices = dict(
            zip(state.registry.ids.tolist(), state.topic_indices.tolist(), strict=True)
        )

    def learn_batches(
        self, posts: Corpus, times: Float64Array | None = None, authors: Array | None = None
    ) -> Assignments:
        """Learn ``posts`` in order, and return their assignments.

        The model does not depend on how a feed is divided among calls. An assignment is as of the
        end of the call, or at least of its batch of ``params.window_posts`` posts.

        Args:
            times: Seconds since 1970, or NaN.
            authors: Hashes, or 0.
        """
        post_count = count_posts(posts)
        batches: list[Assignments] = []
        start = 0
        while start < post_count or not batches:
            if self._admission.counters[0]["input_count"] >= self.params.compaction_posts:
                self._compact()
            until_compaction = (
                self.params.compaction_posts - self._admission.counters[0]["input_count"]
            )
            rows = slice(start, start + min(self.params.window_posts, int(until_compaction)))
            batch = self.learn_corpus(
                posts=take_posts(posts, rows),
                times=None if times is None else times[rows],
                authors=None if authors is None else authors[rows],
            )
            batches.append(batch)
            start = rows.stop
        return batches[0] if len(batches) == 1 else Assignments.concatenate(batches)

    def learn_corpus(
        self,
        posts: Corpus,
        times: Float64Array | None = None,
        authors: Array | None = None,
        round_count: int = 0,
    ) -> Assignments:
        """Learn ``posts`` as one batch, and then run ``round_count`` rounds of EM over them all."""
        self._discard_states()
        learner = self._learner
        first_number = max(self.post_count - self.params.window_posts, learner.first_number)
        columns, word_counts = self._admit(posts, times, authors)
        while learner.learn_until_refresh():
            self._steer_epsilon()
        for _ in range(round_count if learner.row_count else 0):
            learner.refresh_all()
        self._collect_changes()

        numbers = columns.numbers
        rows = np.where(numbers >= first_number, numbers - learner.first_number, NO_ROW)
        remembered_topics = self._admission.post_topics[numbers % HISTORY_SIZE]
        remembered_topics[numbers == NO_POST] = NO_TOPIC
        assignments = Assignments.from_window(
            learner.tables, learner.window, rows, remembered_topics
        )
        assignments.sample_weights[~columns.is_unique] = 0
        assignments.word_counts[:] = word_counts
        end_row = max(learner.row_count - self.params.window_posts, 0)
        self._admission.remember_topics(
            learner.window.posts[first_number - learner.first_number : end_row]
        )
        return assignments

    def take_changes(self) -> TopicChanges:
        """Return the changes to topic ids since the last call."""
        changes = TopicChanges.concatenate(self._changes)
        self._changes = []
        return changes

    def get_top_words(self, topic_ids: Int64Array | list[int]) -> list[list[Word]]:
        """Return the leading words of each topic, or no words if its id is not published."""
        indices = [self._published_indices.get(topic_id, NO_TOPIC) for topic_id in topic_ids]
        return find_top_words(
            self._learner.tables, np.array(indices, np.int64), self.vocabulary.get_words
        )

    def merge_topics(self, source_id: int, target_id: int) -> None:
        """Merge one published topic into another, which is then never split."""
        source = self._published_indices.get(source_id)
        target = self._published_indices.get(target_id)
        if not source or not target or source == target:
            raise ValueError(f"expected two published topics; got {source_id=}, {target_id=}")
        self._discard_states()
        self._learner.tables.topics["pinned"][target] = True
        self._learner.merge_topics(np.array([(source, target, 0)], MERGE))
        self._collect_changes()

    def reserve_topic_ids(self, next_id: int) -> None:
        """Give no new topic an id below ``next_id``."""
        self._discard_states()
        self._learner.feed["next_id"] = max(self.next_topic_id, next_id)

    @property
    def next_topic_id(self) -> int:
        return int(self._learner.feed["next_id"])

    @property
    def epsilon(self) -> float:
        return round(float(self._learner.feed["epsilon"]), 6)

    @property
    def post_count(self) -> int:
        """The number of distinct posts learned."""
        return int(self._learner.feed["post_count"])

    @property
    def refresh_count(self) -> int:
        return int(self._learner.feed["refresh_count"])

    @cached_property
    def state(self) -> ModelState:
        """A complete copy, from which learning can resume. Its cost is that of the whole model."""
        return self._freeze(self._learner.tables.copy(self.vocabulary.size), self._admission.copy())

    @cached_property
    def published_state(self) -> ModelState:
        """A copy for readers, without the candidates. Learning cannot resume from it."""
        tables = self._learner.tables
        tables = select_topics(tables, find_published_topics(tables), self.vocabulary.size)
        return self._freeze(tables, Admission._make(array[:0] for array in self._admission))

    def _freeze(self, tables: Tables, admission: Admission) -> ModelState:
        learner = self._learner
        first_row = max(learner.row_count - self.params.window_posts, 0)
        self._redirects = [IdRedirects.concatenate(self._redirects)]
        return ModelState(
            vocabulary=self.vocabulary.state,
            embedding=self.embedding,
            tables=tables,
            window=learner.window.copy_rows(first_row, learner.row_count),
            admission=admission,
            epsilon_search=self._epsilon_search,
            redirects=self._redirects[0],
        )

    def _discard_states(self) -> None:
        self.__dict__.pop("state", None)
        self.__dict__.pop("published_state", None)

    def _admit(
        self, posts: Corpus, times: Float64Array | None, authors: Array | None
    ) -> tuple[PostColumns, Array]:
        """Append the distinct ``posts`` to the window. Return their columns and word counts."""
        learner = self._learner
        documents = self.vocabulary.encode_posts(posts, self.params.max_words_per_post, grow=True)
        post_count = documents.size
        token_count = len(documents.indices)
        spare_tokens = len(learner.window.tokens) - learner.window.count_tokens(learner.row_count)
        if len(learner.window.posts) - learner.row_count < post_count or spare_tokens < token_count:
            factor = max(2 * self.params.window_posts // max(post_count, 1), 1)
            self._trim_window(factor * post_count, min(factor * token_count, token_count + 100_000))
        columns = PostColumns(
            timestamps=np.zeros(post_count) if times is None else np.nan_to_num(times, posinf=0),
            authors=np.zeros(post_count, np.uint64) if authors is None else authors.copy(),
            numbers=np.empty(post_count, np.int64),
            is_unique=np.zeros(post_count, bool),
        )
        first_row = learner.row_count
        learner.row_count = admit_posts(
            admission=self._admission,
            window=learner.window,
            row_count=first_row,
            posts=documents,
            columns=columns,
            word_keys=self.vocabulary.keys,
            params=learner.tables.params,
        )
        if self.embedding.dimension_count:
            unique_posts = take_posts(posts, np.flatnonzero(columns.is_unique))
            assert not isinstance(unique_posts, Documents), "embeddings need texts"
            vectors, self.embedding = self.embedding.learn_posts(unique_posts)
            learner.window.embeddings[first_row : learner.row_count] = vectors
        learner.prepare(self.vocabulary.generic_mask)
        return columns, documents.lengths

    def _trim_window(self, spare_posts: int = 0, spare_tokens: int = 0) -> None:
        """Keep only the latest ``params.window_posts`` posts, with this much spare capacity."""
        learner = self._learner
        first_row = max(learner.row_count - self.params.window_posts, 0)
        learner.window = learner.window.copy_rows(
            first_row, learner.row_count, spare_posts, spare_tokens
        )
        learner.row_count -= first_row

    def _steer_epsilon(self) -> None:
        learner = self._learner
        mean_length = float(learner.feed["mean_length"])
        if self._epsilon_search.is_due(self.post_count, mean_length):
            self._epsilon_search = self._epsilon_search.run_trial(
                learner.measure_diversity, self.post_count, mean_length
            )
            learner.feed["epsilon"] = self._epsilon_search.choose_epsilon(self.params)

    def _collect_changes(self) -> None:
        """Move the kernels' change log to ``_changes``, and update the ids that it concerns."""
        feed = self._learner.feed
        log = self._learner.tables.changes[: feed["change_count"]]
        if not len(log):
            return
        feed["change_count"] = 0
        changes = TopicChanges(
            log["kind"].copy(), log["topic_id"].copy(), log["other_id"].copy(), {}
        )
        self._changes.append(changes)
        were_published = []
        for kind, topic_index, topic_id, other_id in log.tolist():
            if kind == ChangeKind.PUBLISHED:
                self._published_indices[topic_id] = topic_index
                continue
            were_published.append(self._published_indices.pop(topic_id, None) is not None)
            if other_id in self._published_indices:
                self._published_indices[other_id] = topic_index
        is_merge = changes.kinds == ChangeKind.MERGED
        self._redirects.append(
            IdRedirects(
                source_ids=changes.topic_ids[is_merge],
                target_ids=changes.other_ids[is_merge],
                published=np.array(were_published, bool),
            )
        )

    def _compact(self) -> None:
        learner = self._learner
        self._trim_window()
        expired = find_expired_topics(learner.tables, learner.window, self.params)
        expired_ids = learner.tables.topics["id"][expired]
        retired_ids = expired_ids[learner.tables.topics["published"][expired]].tolist()
        retired_words = dict(zip(retired_ids, self.get_top_words(retired_ids), strict=True))
        self._changes.append(TopicChanges.from_removals(expired_ids, retired_words))

        learner.tables, topic_mapping, word_mask = compact_tables(
            learner.tables, learner.window, expired, self.vocabulary.size, self.params
        )
        self.vocabulary.select_words(word_mask)
        self._admission.post_topics[:] = topic_mapping.take(self._admission.post_topics)
        counters = self._admission.counters[0]
        counters["input_count"] = 0
        counters["time"] = 0
        counters["known_word_count"] = self.vocabulary.size
        self._published_indices = {
            topic_id: int(topic_mapping[index])
            for topic_id, index in self._published_indices.items()
            if topic_id not in retired_words
        }
        redirects = IdRedirects.concatenate(self._redirects)
        self._redirects = [redirects.truncate(self.params.max_redirects)]
