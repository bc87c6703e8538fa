"""The checkpoint schedule, and saving with retries."""

from contextlib import closing

import pytest

from consumers.address import SourceAddress
from service.pipeline.checkpoint_schedule import MAX_UNSAVED_POSTS, CheckpointSchedule
from service.pipeline.checkpointer import FINAL_SAVE_TIMEOUT, Checkpointer
from service.pipeline.factory import make_empty_checkpoint
from service.settings import Settings
from state.base import StoreError
from state.checkpoint import Checkpoint, ConsumerProgress
from state.factory import open_store
from state.lease import Lease
from tests.support.pipeline import ManualClock, make_status

KAFKA = "kafka://127.0.0.1:1/posts"


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def checkpointer(clock):
    with closing(open_store("sqlite:///state.sqlite")) as store:
        lease = Lease.acquire_or_raise(store)
        schedule = CheckpointSchedule(10, 10)
        with closing(
            Checkpointer(lease, schedule, make_status(clock), clock, clock.advance)
        ) as checkpointer:
            yield checkpointer


def make_checkpoint(learned_count):
    state = make_empty_checkpoint(Settings(())).state
    return Checkpoint(state, ConsumerProgress(learned=learned_count))


def fail_save(*_):
    raise StoreError("store is down")


def make_schedule(source, cpu_seconds, checkpoint_seconds=None):
    settings = Settings((SourceAddress.parse(source),), checkpoint_seconds=checkpoint_seconds)
    schedule = CheckpointSchedule.from_settings(settings)
    schedule.record_start(0)
    for _ in range(2):
        schedule.record_cost(cpu_seconds)
    return schedule


@pytest.mark.parametrize(
    ("source", "cpu_seconds", "checkpoint_seconds", "expected"),
    [
        (KAFKA, 0.001, None, 10),
        (KAFKA, 0.0295, None, 30),
        (KAFKA, 0.3, None, 120),
        (KAFKA, 0.3, 2, 2),
        (KAFKA, 0.001, 90, 90),
        ("-", 0.3, None, 10),
    ],
)
def test_interval_while_posts_arrive(source, cpu_seconds, checkpoint_seconds, expected):
    schedule = make_schedule(source, cpu_seconds, checkpoint_seconds)
    for now in range(expected + 1):
        schedule.record_batch(now, post_count=50)
        assert schedule.is_due(now) == (now == expected)


def test_idle_feed_is_saved_after_the_minimum_interval():
    schedule = make_schedule(KAFKA, cpu_seconds=0.3)
    schedule.record_batch(5, post_count=1)
    assert [schedule.is_due(14), schedule.is_due(15)] == [False, True]


def test_backlog_is_saved_after_the_minimum_interval():
    schedule = make_schedule(KAFKA, cpu_seconds=0.3)
    schedule.record_batch(9, MAX_UNSAVED_POSTS)
    assert [schedule.is_due(9), schedule.is_due(10)] == [False, True]


def test_only_unsaved_progress_is_due(checkpointer, clock):
    checkpointer.save_now(make_checkpoint(1))
    assert not checkpointer.is_due(ConsumerProgress(learned=2))
    clock.advance(10)
    assert not checkpointer.is_due(ConsumerProgress(learned=1))
    assert checkpointer.is_due(ConsumerProgress(learned=2))


def test_failed_save_is_retried_before_the_next_interval(checkpointer, clock, monkeypatch):
    checkpoint = make_checkpoint(1)
    with monkeypatch.context() as patch:
        patch.setattr(checkpointer.lease.store, "save", fail_save)
        assert not checkpointer.try_save(checkpoint)
    assert checkpointer.error == "store is down"
    assert not checkpointer.is_due(checkpoint.progress)
    clock.advance(1)
    assert checkpointer.is_due(checkpoint.progress)
    assert checkpointer.try_save(checkpoint)
    assert checkpointer.error is None


def test_final_save_gives_up_after_its_timeout(checkpointer, clock, monkeypatch):
    monkeypatch.setattr(checkpointer.lease.store, "save", fail_save)
    started_at = clock()
    with pytest.raises(StoreError, match="store is down"):
        checkpointer.save_now(make_checkpoint(1))
    assert FINAL_SAVE_TIMEOUT / 2 < clock() - started_at <= FINAL_SAVE_TIMEOUT


def test_checkpoint_that_the_store_lost_is_due_at_once(checkpointer, clock):
    checkpoint = make_checkpoint(1)
    checkpointer.save_now(checkpoint)
    checkpointer.lease.last_observation = (clock() - 1, b"")
    assert not checkpointer.is_due(checkpoint.progress)
    checkpointer.lease.last_observation = (clock() + 1, b"")
    assert checkpointer.is_due(checkpoint.progress)


def test_only_the_checkpoint_after_a_deletion_replaces_the_previous_one(checkpointer):
    previous_counts = []
    checkpointer.save_now(make_checkpoint(1))
    for learned_count, has_deletions in ((2, False), (3, True), (4, False)):
        checkpointer.record_batch(1, has_deletions)
        checkpointer.save_now(make_checkpoint(learned_count))
        previous = Checkpoint.decode(checkpointer.lease.store.load(older=True))
        previous_counts.append(previous.progress.learned)
    assert previous_counts == [1, 3, 3]
