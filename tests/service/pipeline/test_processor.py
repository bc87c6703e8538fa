"""The loop, in process: a scripted source, a manual clock and a real store."""

from contextlib import ExitStack, closing
from threading import Event

import pytest

from consumers.address import SourceAddress
from consumers.multiplexer import SourceMultiplexer
from nplsa.errors import NplsaError, TransientError
from nplsa.model.recording import TrackedModel
from nplsa.query.snapshot import Snapshot
from nplsa.tracking.edits import TopicEdit, UnknownTopicError
from service.pipeline.checkpoint_schedule import CheckpointSchedule
from service.pipeline.checkpointer import Checkpointer
from service.pipeline.factory import make_empty_checkpoint, open_writer
from service.pipeline.processor import StreamProcessor
from service.pipeline.reader import BatchReader
from service.settings import Settings
from service.sinks.alerts import AlertSender
from service.sinks.webhook import Webhook
from state.base import StoreError
from state.checkpoint import Checkpoint, load_checkpoint
from state.factory import open_store
from state.lease import Lease
from tests.support.commands import read_json_lines
from tests.support.feeds import make_demo_posts
from tests.support.pipeline import ManualClock, ScriptedSource, make_status
from tests.support.receiver import Receiver

POSTS = make_demo_posts(2000)
IDLE = []


class Harness:
    """Runs the processor once, from the store's checkpoint if there is one."""

    def __init__(self, store):
        self.store = store
        self.clock = ManualClock()
        self.status = make_status(self.clock)
        self.status.set_live(True)
        self.status.edits.open()
        self.stop = Event()

    def run(self, steps, webhook_url=None):
        """Take ``steps``, with a last idle poll, so that the source is live until then."""
        kafka = SourceAddress.parse("kafka://127.0.0.1:1/posts")
        settings = Settings((kafka,), assignments="assignments.jsonl")
        self.source = ScriptedSource([*steps, IDLE], self.clock)
        with ExitStack() as stack:
            lease = Lease(self.store, self.store.acquire("test"), self.clock)
            stack.callback(self.store.release, lease.token)
            schedule = CheckpointSchedule.from_settings(settings)
            self.checkpointer = Checkpointer(lease, schedule, self.status, self.clock)
            stack.callback(self.checkpointer.close)
            state, progress = load_checkpoint(self.store) or make_empty_checkpoint(settings)
            writer = open_writer(settings, stack, saved_lengths=progress.outputs)
            if webhook_url:
                webhook = Webhook(webhook_url, self.status.increment_count)
                writer.alerts = AlertSender(stack.enter_context(closing(webhook)), (), None)
            reader = BatchReader(settings, SourceMultiplexer([self.source]), clock=self.clock)
            processor = StreamProcessor(
                settings=settings,
                model=TrackedModel(state),
                progress=progress,
                batch_source=reader,
                writer=writer,
                checkpointer=self.checkpointer,
                status=self.status,
                stop=self.stop,
                clock=self.clock,
            )
            return processor.run(reader.open(progress))

    def get_topics(self):
        self.clock.advance(1)  # Past the limit on the rate of snapshots.
        return self.status.get_snapshot().overview.topics

    def load_saved(self, older=False):
        self.checkpointer.poll_saved(wait=True)
        return Checkpoint.decode(self.store.load(older))


@pytest.fixture
def store():
    with closing(open_store("sqlite:///state.sqlite")) as store:
        yield store


@pytest.fixture
def harness(store):
    return Harness(store)


def test_checkpoint_is_saved_after_the_interval_and_covers_the_outputs(harness):
    saved = []

    def record_saved():
        saved.append(harness.load_saved().progress)

    harness.run([POSTS, record_saved, *[IDLE] * 10, record_saved])
    assert [progress.consumed for progress in saved] == [0, 2000]
    assert saved[1].sources == {"scripted": 2000}
    assert len(read_json_lines("assignments.jsonl")) == 2000
    assert all(saved[1].outputs.values())
    assert harness.source.committed_positions[-1] == 2000


def test_source_error_is_raised_after_the_earlier_posts_are_saved(harness):
    def fail():
        raise NplsaError("source failed")

    with pytest.raises(NplsaError, match="source failed"):
        harness.run([POSTS[:3], fail])
    assert harness.load_saved().progress.consumed == 3


def test_counters_count_only_this_process(store):
    Harness(store).run([POSTS[:30]])
    restarted = Harness(store)
    restarted.run([POSTS[30:40]])
    assert restarted.status.document_counts.total() == 10
    assert restarted.status.get_snapshot().progress.consumed == 40


def test_batches_build_no_snapshot_without_a_reader(harness, monkeypatch):
    monkeypatch.setattr(TrackedModel, "published_state", property(pytest.fail))
    assert harness.run([POSTS[:1000], POSTS[1000:]]).checkpoint.progress.consumed == 2000


def test_deleted_post_leaves_both_checkpoints_of_an_idle_feed(harness):
    deleted = []
    notices = []

    def find_saved_examples():
        snapshots = (Snapshot(*harness.load_saved(older)) for older in (False, True))
        return [
            {post.id for post in snapshot.get_detail(deleted[0]).examples}
            for snapshot in snapshots
            if snapshot.progress.consumed
        ]

    def delete_example():
        deleted.append(harness.get_topics()[0].id)
        deleted.append(min(find_saved_examples()[0]))
        notices.append({"delete": {"status": {"id_str": deleted[1]}}})

    def check_store():
        assert [deleted[1] in ids for ids in find_saved_examples()] == [False, False]

    harness.run([POSTS, *[IDLE] * 11, delete_example, notices, *[IDLE] * 12, check_store])


def test_trends_expire_on_an_idle_feed(harness):
    burst = [
        {"text": f"volcano eruption ash cloud near {number}town", "author": f"user{number}"}
        | {"created_at": POSTS[-1]["created_at"]}
        for number in range(100)
    ]
    trending_counts = []

    def count_trending():
        states = [topic.state for topic in harness.get_topics()]
        trending_counts.append(states.count("emerging") + states.count("rising"))

    harness.run(
        [POSTS[:1900] + burst, count_trending, lambda: harness.clock.advance(900), count_trending]
    )
    assert trending_counts[0] > 0
    assert trending_counts[1] == 0


def test_edit_is_saved_before_it_is_acknowledged_and_survives_a_restart(harness):
    saved_labels = []
    futures = []

    def submit_edits():
        topic_id = harness.get_topics()[0].id
        futures.append(harness.status.submit_edit(TopicEdit(10**9, hidden=True)))
        futures.append(harness.status.submit_edit(TopicEdit(topic_id, label="Renamed")))
        futures[1].add_done_callback(
            lambda _: saved_labels.append(Snapshot(*harness.load_saved()).get_labels()[topic_id])
        )

    harness.run([POSTS, submit_edits, IDLE])
    assert isinstance(futures[0].exception(0), UnknownTopicError)
    assert saved_labels == ["Renamed"]
    restarted = Harness(harness.store).run([make_demo_posts(3000)[2000:]])
    assert Snapshot(*restarted.checkpoint).get_labels()[futures[1].result(0)] == "Renamed"


def test_edit_is_not_acknowledged_if_the_store_fails(harness):
    futures = []

    def fail_save(*_):
        raise StoreError("store is down")

    def submit_edit():
        harness.store.save = fail_save
        edit = TopicEdit(harness.get_topics()[0].id, hidden=True)
        futures.append(harness.status.submit_edit(edit))

    harness.run([POSTS, submit_edit, lambda: vars(harness.store).pop("save")])
    assert isinstance(futures[0].exception(0), StoreError)


def test_standby_refuses_edits():
    future = make_status(ManualClock()).submit_edit(TopicEdit(1, hidden=True))
    assert isinstance(future.exception(0), TransientError)


def test_blocked_receiver_stalls_nothing_and_gets_its_alerts_after_a_restart(store):
    with Receiver() as blocked, Receiver() as receiver:
        blocked.can_respond.clear()
        first = Harness(store)
        result = first.run([POSTS[:1000], POSTS[1000:], first.stop.set], blocked.url)
        assert result.checkpoint.progress.consumed == 2000
        Harness(store).run([], receiver.url)
        numbers = [alert["number"] for alert in receiver.bodies]
        assert len(set(numbers)) == len(numbers) > 5
        assert numbers[0] == blocked.bodies[0]["number"]
        Harness(store).run([], receiver.url)
        assert len(receiver.bodies) == len(numbers)
