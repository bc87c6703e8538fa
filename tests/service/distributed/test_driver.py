"""The driver's ordering and its handling of stops and failures, with workers in this process."""

from itertools import islice
from threading import Event

import numpy as np
import pytest

from consumers.base import PollLimit
from consumers.multiplexer import SourceMultiplexer
from nplsa.errors import NplsaError, TransientError
from nplsa.model.state import ModelState
from nplsa.text.bag_of_words import TokenizedBatch
from nplsa.text.embeddings import load_encoder
from service.distributed import driver as driver_module
from service.distributed.driver import Driver, TokenizerPool
from service.pipeline.reader import BatchReader
from service.settings import Settings
from state.checkpoint import ConsumerProgress
from tests.support.embeddings import save_embedding_model
from tests.support.pipeline import ManualClock, ScriptedSource

TEXTS = [f"harbour bridge closed {index}" for index in range(10)]


class LocalPool:
    """Runs each task at once, but reports it as complete only to a caller that blocks."""

    size = 2

    def __init__(self):
        self.submitted_count = 0
        self.is_responding = True
        self.error = None

    def start_actor(self, actor_type, *arguments):
        return actor_type(*arguments)

    def submit_task(self, worker, texts):
        self.submitted_count += 1
        return worker.run_task(texts)

    def wait_for_result(self, object_ref, timeout):
        return self.is_responding and timeout > 0

    def get_result(self, object_ref):
        if self.error:
            raise self.error
        return object_ref


def open_driver(pool, extra_steps=(), is_live=False):
    """Return a driver whose source has one batch for each of ``TEXTS``."""
    clock = ManualClock()
    source = ScriptedSource([*([{"text": text}] for text in TEXTS), *extra_steps], clock)
    reader = BatchReader(Settings(()), SourceMultiplexer([source]), PollLimit(1, 1000), clock)
    driver = Driver(reader, TokenizerPool(pool, ModelState.empty()), is_live)
    driver.open(ConsumerProgress())
    return driver


def get_texts(results):
    return [text for result in results if result.batch for text in result.batch.data.texts]


@pytest.mark.parametrize(("is_live", "expected_count"), [(False, 5), (True, 1)])
def test_batches_keep_order_and_positions_and_only_a_backlog_is_read_ahead(is_live, expected_count):
    pool = LocalPool()
    remaining = open_driver(pool, is_live=is_live).poll_batches(Event())
    first = next(remaining)
    assert pool.submitted_count == expected_count
    results = [first, *remaining]
    assert get_texts(results) == TEXTS
    assert all(isinstance(result.batch.data.texts, TokenizedBatch) for result in results)
    assert [result.positions["scripted"] for result in results] == list(range(1, 11))


def test_source_error_is_raised_after_the_pending_batches():
    def raise_error():
        raise NplsaError("the source failed")

    results = []
    with pytest.raises(NplsaError, match="the source failed"):
        results.extend(open_driver(LocalPool(), [raise_error]).poll_batches(Event()))
    assert get_texts(results) == TEXTS


def test_worker_failure_is_raised_after_the_pending_batches():
    pool = LocalPool()
    pool.error = TransientError("a worker failed")
    results = []
    with pytest.raises(TransientError):
        results.extend(open_driver(pool).poll_batches(Event()))
    assert get_texts(results) == TEXTS[:5]


def test_silent_worker_is_reported_and_does_not_delay_a_stop(monkeypatch):
    pool = LocalPool()
    pool.is_responding = False
    stop = Event()
    results = open_driver(pool).poll_batches(stop)
    assert [result.status.source_error for result in islice(results, 2)] == [None, None]
    monkeypatch.setattr(driver_module, "WORKER_TIMEOUT", 0)
    assert "has not answered" in next(results).status.source_error
    stop.set()
    assert get_texts(results) == TEXTS[:5]


def test_driver_uses_the_embeddings_of_its_workers(tmp_path, monkeypatch):
    model_path = save_embedding_model(tmp_path / "model", [["storm", "gale"], ["ferry", "boat"]])
    model = ModelState.empty(embedding_model=model_path)
    texts = ["storm", "ferry boat", "gale boat"] * 4000
    expected, _ = model.embedding.learn_posts(texts[::-1])
    batch = TokenizerPool(LocalPool(), model).tokenize_corpus(texts)
    monkeypatch.setattr(load_encoder(model_path), "_model", None)
    vectors, _ = model.embedding.learn_posts(batch.take(np.arange(len(texts))[::-1]))
    assert list(batch) == texts
    assert np.array_equal(vectors, expected)
