import os
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import servers
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.servers import skip_or_fail

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def serve(server_type, directory):
    try:
        server = server_type(directory)
    except servers.ServerUnavailableError as error:
        skip_or_fail(str(error))
    with server:
        yield server


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    yield from serve(servers.Kafka, tmp_path_factory.mktemp("kafka"))


@pytest.fixture
def redis(tmp_path_factory):
    yield from serve(servers.Redis, tmp_path_factory.mktemp("redis"))


@pytest.fixture
def topic():
    return f"posts-{uuid.uuid4().hex[:8]}"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("NPLSA_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def posts_file(tmp_path_factory):
    """A file of 9,000 demo posts."""
    return write_posts(tmp_path_factory.mktemp("feed") / "feed.jsonl", make_demo_posts(9000))


@pytest.fixture(scope="session")
def dataset_directory():
    """The directory of public streams, which are not part of the project."""
    if not (directory := os.environ.get("BENCHMARK_DATA")):
        pytest.skip("BENCHMARK_DATA does not name a directory of the public streams")
    return Path(directory)
