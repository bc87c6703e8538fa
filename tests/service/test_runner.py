"""Leadership and resuming, with the supervisor in this process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from consumers.address import SourceAddress
from nplsa.errors import NplsaError, TransientError
from nplsa.query.snapshot import Snapshot
from nplsa.tracking.edits import TopicEdit
from service.runner import Supervisor
from service.settings import Settings
from state.factory import open_store
from state.lease import Lease
from tests.support.embeddings import save_embedding_model
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.pipeline import ManualClock, make_status
from tests.support.servers import wait_until

STORE_URL = "sqlite:///state.sqlite"


@pytest.fixture
def store(tmp_path):
    write_posts(tmp_path / "posts.jsonl", make_demo_posts(2000))
    with closing(open_store(STORE_URL)) as store:
        yield store


def make_supervisor(store, source="posts.jsonl", status=None, stop=None, **options):
    return Supervisor(
        settings=Settings((SourceAddress.parse(source),), state=STORE_URL, **options),
        store=store,
        prefetcher=None,
        actor_pool=None,
        export_spool=None,
        page_url=None,
        status=status or make_status(ManualClock()),
        stop=stop or Event(),
    )


def test_second_feed_is_refused_instead_of_standing_by(store, tmp_path):
    make_supervisor(store).run()
    write_posts(tmp_path / "other.jsonl", make_demo_posts(1))
    status = make_status(ManualClock())
    with Lease.acquire_or_raise(store), pytest.raises(NplsaError, match="another --state"):
        make_supervisor(store, "other.jsonl", status).run()
    assert status.get_snapshot().progress.consumed == 0


def test_checkpoint_resumes_only_with_its_embedding_model(store, tmp_path):
    model_name = save_embedding_model(tmp_path / "model", [["storm", "hurricane"]])
    result = make_supervisor(store, embedding_model=model_name).run()
    assert result.checkpoint.state.model.embedding.post_count > 0
    with pytest.raises(NplsaError, match="--embedding-model"):
        make_supervisor(store).run()
    assert make_supervisor(store, embedding_model=model_name).run()


def test_edit_after_the_end_of_the_input_reaches_the_next_leader(store):
    status = make_status(ManualClock())
    standby_status = make_status(ManualClock())
    stop = Event()
    leader = make_supervisor(store, status=status, stop=stop)
    checkpoint = leader.run().checkpoint
    topic_id = min(Snapshot(*checkpoint).get_labels())
    edit = TopicEdit(topic_id, label="Renamed")
    with ThreadPoolExecutor(1) as executor:
        executor.submit(leader.serve_final_state, checkpoint)
        status.submit_edit(edit).add_done_callback(lambda _: stop.set())
        with closing(open_store(STORE_URL)) as standby_store:
            assert stop.wait(60)
            with Lease.acquire_or_raise(store):
                standby = executor.submit(make_supervisor(standby_store, status=standby_status).run)
                wait_until(lambda: standby_status.consumed_count)
                assert isinstance(standby_status.submit_edit(edit).exception(0), TransientError)
            assert Snapshot(*standby.result(60).checkpoint).get_labels()[topic_id] == "Renamed"
    assert status.get_snapshot().get_labels()[topic_id] == "Renamed"
