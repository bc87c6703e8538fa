"""One suite for both stores."""

import re
import time

import pytest

import state.redis
import state.sqlite
from nplsa.errors import NplsaError
from nplsa.model.recording import State
from nplsa.serialization import envelope
from state import checkpoint
from state.base import CHECKSUM_SLICE, QUARANTINE_SECONDS, LeaseLostError
from state.checkpoint import Checkpoint, ConsumerProgress
from state.factory import open_store
from tests.support.feeds import SyntheticCorpus, learn_texts
from tests.support.servers import PASSWORD, find_free_port, wait_until


@pytest.fixture(params=["sqlite", "redis", "rediss"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/state.sqlite"
    server = request.getfixturevalue("redis")
    return server.url if request.param == "redis" else server.secure_url


@pytest.fixture(scope="module")
def model():
    return learn_texts(SyntheticCorpus().make_mixed_posts(5, 3000)[0])[0]


@pytest.fixture
def store(url):
    return open_store(url)


@pytest.fixture
def short_lease(monkeypatch):
    for module in (state.sqlite, state.redis):
        monkeypatch.setattr(module, "LEASE_SECONDS", 0.05)


def encode_checkpoint(model, learned):
    return Checkpoint(State.from_model(model.state), ConsumerProgress(learned)).encode()


def test_a_new_store_is_empty(store):
    assert checkpoint.load_checkpoint(store) is None
    assert store.get_checksum() == b""
    assert store.get_owner() is None


def test_latest_checkpoint_round_trips(url, store, model):
    token = store.acquire("one")
    progress = ConsumerProgress(7, {"no_words": 1}, {"posts": {"0": 8}})
    for data in (
        encode_checkpoint(model, 1),
        encode_checkpoint(model, 2),
        *[Checkpoint(State.from_model(model.state), progress).encode()] * 2,
    ):
        store.save(token, data)
    loaded = checkpoint.load_checkpoint(open_store(url))
    assert loaded.progress == progress
    top_words = model.state.get_top_words(model.state.visible_mask)
    assert loaded.state.model.get_top_words(loaded.state.model.visible_mask) == top_words != []
    assert store.load(older=True) == encode_checkpoint(model, 2)
    assert store.get_checksum() == data[CHECKSUM_SLICE]
    assert PASSWORD not in store.name


def test_lease_is_held_until_released_or_its_owner_is_dead(store):
    first = store.acquire("one")
    assert (store.get_owner(), store.acquire("two")) == ("one", None)
    store.release(first)
    assert store.acquire("two").fence > first.fence
    assert store.acquire("three", dead_owner="one") is None
    assert store.acquire("three", dead_owner="two")


def test_expired_lease_is_valid_until_reacquired(store, model, short_lease):
    old = store.acquire("old")
    wait_until(lambda: not store.get_owner())
    store.save(old, encode_checkpoint(model, 1))
    new = wait_until(lambda: store.acquire("new"))
    store.save(new, encode_checkpoint(model, 2))
    store.release(new)
    for attempt in (
        store.renew,
        store.quarantine_latest,
        lambda token: store.save(token, encode_checkpoint(model, 3)),
    ):
        with pytest.raises(LeaseLostError, match="new"):
            attempt(old)
    assert checkpoint.load_checkpoint(store).progress.learned == 2


@pytest.mark.parametrize("corrupt", [lambda data: data[:-1], lambda data: data[:99] + data[100:]])
def test_corrupt_checkpoint_is_quarantined_and_the_previous_is_used(store, model, corrupt, caplog):
    token = store.acquire("one")
    damaged = corrupt(encode_checkpoint(model, 2))
    store.save(token, encode_checkpoint(model, 1))
    store.save(token, damaged)
    assert checkpoint.load_checkpoint(store).progress.learned == 1
    assert store.load() == damaged
    assert checkpoint.load_checkpoint(store, token).progress.learned == 1
    for learned in (3, 4, 5):
        store.save(token, encode_checkpoint(model, learned))
    if key := re.search(r"kept in the key (\S+) for 7 days", caplog.text):
        with store._connector.connect() as client:
            assert client.get(key[1]) == damaged
            assert 0 < client.ttl(key[1]) <= QUARANTINE_SECONDS
    else:
        assert "of the table damaged for 7 days" in caplog.text
        store.renew(token)
        assert store._read_value("SELECT data FROM damaged") == damaged
        store._clock = lambda: time.time() + QUARANTINE_SECONDS + 1
        store.renew(token)
        assert store._read_value("SELECT data FROM damaged") is None


def test_overwriting_the_previous_checkpoint_leaves_no_deleted_text(store, tmp_path):
    token = store.acquire("one")
    for index in range(3):
        store.save(token, bytes([index]) * 64 + b"deleted text" * 1000)
    data = b"x" * 100
    for _ in range(2):
        store.save(token, data, overwrite_previous=True)
        assert store.load() == store.load(older=True) == data
    assert not any(b"deleted text" in path.read_bytes() for path in tmp_path.glob("state.sqlite*"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"junk" * 20, "no valid one before it"),
        (envelope.MAGIC + b"\0\x63" + bytes(64), "Upgrade nplsa"),
    ],
    ids=["damaged", "newer"],
)
def test_unusable_checkpoint_is_refused_and_kept(store, data, message):
    token = store.acquire("one")
    store.save(token, data)
    with pytest.raises(NplsaError, match=message):
        checkpoint.load_checkpoint(store, token)
    assert store.load() == data


@pytest.mark.parametrize("kind", ["sqlite", "redis", "password"])
def test_unreachable_store_is_reported_without_its_password(kind, tmp_path, request):
    if kind == "password":
        url = request.getfixturevalue("redis").secure_url.replace(PASSWORD, PASSWORD + "x")
    else:
        url = (
            f"redis://:{PASSWORD}@127.0.0.1:{find_free_port()}"
            if kind == "redis"
            else f"sqlite:///{tmp_path}/no/file"
        )
    with pytest.raises(NplsaError) as raised:
        open_store(url).acquire("one")
    assert PASSWORD not in str(raised.value)


def test_named_models_share_a_redis(redis, model):
    one, two = (open_store(f"{redis.url}?name={name}") for name in ("one", "two"))
    one.save(one.acquire("me"), encode_checkpoint(model, 1))
    assert checkpoint.load_checkpoint(one).progress.learned == 1
    assert two.acquire("you")
    assert two.load() is None
