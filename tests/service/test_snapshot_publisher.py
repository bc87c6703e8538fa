"""Snapshots are built on demand, at a bounded cost, and without waiting for a hung loop."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from service.snapshot_publisher import LOCK_TIMEOUT, MAX_CPU_RATIO, SnapshotPublisher
from tests.support.pipeline import ManualClock


def test_snapshot_is_built_once_and_only_for_a_reader():
    builds = []
    publisher = SnapshotPublisher("initial")
    for number in range(3):
        publisher.invalidate(lambda number=number: builds.append(number) or number)
    assert builds == []
    assert [publisher.get_snapshot(), publisher.get_snapshot()] == [2, 2]
    assert builds == [2]


def test_polling_uses_a_bounded_share_of_cpu():
    clock = ManualClock()
    cpu_clock = ManualClock()
    publisher = SnapshotPublisher("initial", clock, cpu_clock)
    for _ in range(10_000):
        publisher.invalidate(lambda: cpu_clock.advance(0.03))
        publisher.get_snapshot()
        clock.advance(0.01)
    assert (cpu_clock() - 1000) / (clock() - 1000) == pytest.approx(MAX_CPU_RATIO, rel=0.1)


def test_reader_gets_the_previous_snapshot_while_the_loop_hangs():
    clock = ManualClock()
    publisher = SnapshotPublisher("initial", clock)
    publisher.invalidate(lambda: "next")
    with ThreadPoolExecutor(1) as reader, publisher.lock_model():
        clock.advance(LOCK_TIMEOUT)
        assert reader.submit(publisher.get_snapshot).result(timeout=30) == "initial"
    assert publisher.get_snapshot() == "next"
