"""The lease, on a real SQLite store with an injected clock."""

import os
import subprocess

import pytest

from nplsa.errors import NplsaError
from state.base import CHECKSUM_SLICE, LEASE_SECONDS, LeaseLostError
from state.lease import RENEW_SECONDS, Lease
from state.sqlite import SqliteStore


class ManualClock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def store(tmp_path, clock):
    return SqliteStore(tmp_path / "state.sqlite", clock)


def test_lease_is_exclusive_until_it_expires(store, clock):
    first = Lease.try_acquire(store, clock)
    clock.now += LEASE_SECONDS - 0.1
    assert Lease.try_acquire(store, clock) is None
    with pytest.raises(NplsaError, match=f"pid {os.getpid()}"):
        Lease.acquire_or_raise(store)
    clock.now += 0.2
    assert Lease.try_acquire(store, clock).token.fence > first.token.fence


def test_renewal_extends_the_lease_and_observes_the_checksum(store, clock):
    lease = Lease.try_acquire(store, clock)
    data = bytes(range(64))
    store.save(lease.token, data)
    clock.now += LEASE_SECONDS - 1
    lease.renew()
    assert lease.last_observation == (clock.now, data[CHECKSUM_SLICE])
    clock.now += LEASE_SECONDS - 1
    assert Lease.try_acquire(store, clock) is None


def test_takeover_during_a_pause_is_detected_without_the_thread(store, clock):
    paused = Lease.try_acquire(store, clock)
    clock.now += LEASE_SECONDS + 1
    successor = Lease.try_acquire(store, clock)
    with pytest.raises(LeaseLostError, match=successor.token.owner):
        paused.raise_if_lost()


def test_pause_without_takeover_keeps_the_lease(store, clock):
    lease = Lease.try_acquire(store, clock)
    clock.now += 10 * LEASE_SECONDS
    lease.raise_if_lost()
    assert store.get_owner() == lease.token.owner


def test_recent_lease_is_checked_without_a_request(store, clock):
    lease = Lease.try_acquire(store, clock)
    clock.now += RENEW_SECONDS
    lease.raise_if_lost()
    assert lease.last_observation is None


def test_store_outage_is_reported_until_a_renewal_succeeds(store, clock, tmp_path):
    lease = Lease.try_acquire(store, clock)
    path = tmp_path / "state.sqlite"
    content = path.read_bytes()
    path.write_bytes(b"x" * 4096)
    lease.renew()
    assert store.name in lease.error
    path.write_bytes(content)
    clock.now += LEASE_SECONDS
    lease.raise_if_lost()
    assert lease.last_observation is None, "the loop must not wait for a store that is down"
    lease.renew()
    assert lease.error is None


def test_exit_releases_the_lease(store, clock):
    with Lease.try_acquire(store, clock) as lease:
        assert store.get_owner() == lease.token.owner
    assert store.get_owner() is None


@pytest.mark.parametrize("same_namespace", [True, False])
def test_dead_owner_is_replaced_only_in_the_same_pid_namespace(store, clock, same_namespace):
    lease = Lease.try_acquire(store, clock)
    namespace = lease.token.owner.split()[-2] if same_namespace else "other/1"
    store.release(lease.token)
    with subprocess.Popen(["true"]) as process:
        pass
    store.acquire(f"host pid {process.pid} {namespace} 0000")
    assert (Lease.try_acquire(store, clock) is not None) == same_namespace
