"""``nplsa run`` on files, which a second process reads."""

import json
import os
from contextlib import closing

import numpy as np
import psutil
import pytest

from service.pipeline.prefetch import can_prefetch
from service.pipeline.prefetch_process import SLOT_BYTES, SLOT_COUNT, PrefetchProcess
from tests.support.commands import Service, read_json_lines, run_cli, run_cli_json
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.servers import wait_until

STATE = ("--state", "sqlite:///state.sqlite")
ONE_CORE = {"preexec_fn": lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})}
two_cores = pytest.mark.skipif(not can_prefetch(), reason="one core reads in one process")


@pytest.fixture
def blocked_service(tmp_path):
    """A run that is stuck in the middle of a file, until the test reads its assignments."""
    write_posts(tmp_path / "posts.jsonl", make_demo_posts(60_000))
    os.mkfifo("out")
    with (
        os.fdopen(os.open("out", os.O_RDONLY | os.O_NONBLOCK), "rb") as lines,
        Service("run", "posts.jsonl", *STATE, "--assignments", "out") as service,
    ):
        wait_until(lambda: lines.peek(1), 120)
        os.set_blocking(lines.fileno(), True)
        (reader,) = psutil.Process(service.process.pid).children()
        yield service, reader, lines


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_arrays_of_any_size_arrive_and_stay_as_they_were_sent():
    sizes = [3, 0, SLOT_BYTES // 8, SLOT_BYTES // 8 + 1, *range(1, 3 * SLOT_COUNT)]

    def produce(first):
        return (
            [np.full(3, size, "u1" if size < 9 else "f4"), np.arange(size) + first]
            for size in sizes
        )

    with closing(PrefetchProcess(produce, "it")) as process:
        process.start(7)
        kept = process.receive()
        for sent in list(produce(7))[1:]:
            assert process.poll(30)
            assert all(map(np.array_equal, process.receive(), sent))
        assert process.receive() is None
    assert [array.tolist() for array in kept] == [[3, 3, 3], [7, 8, 9]]


@two_cores
def test_one_core_gives_what_two_do(tmp_path):
    """Among the records are a bad one, and a page of more posts than are learned at once."""
    posts = make_demo_posts(9000)
    page = {"data": [{"id": post["id"], "text": post["text"]} for post in posts[3000:6000]]}
    write_posts(tmp_path / "posts.jsonl", [*posts[:3000], 17, page, *posts[6000:]])
    one, two = (
        run_cli("run", "posts.jsonl", "--json", "--assignments", name, **options)
        for name, options in (("one", ONE_CORE), ("two", {}))
    )
    assert one.stdout == two.stdout
    assert json.loads(two.stdout)["documents"]["consumed"] == 9001
    assert read_json_lines("one") == read_json_lines("two")
    assert two.stderr.count("WARNING skipped posts.jsonl:3001") == 1


@two_cores
def test_what_was_learned_is_saved_when_the_reader_dies(blocked_service):
    service, reader, lines = blocked_service
    reader.kill()
    written = len(lines.readlines())
    assert service.process.wait(60) == 1
    assert "the process that reads the files has died" in service.log
    assert 0 < written == run_cli_json("topics", *STATE)["documents"]["consumed"] < 60_000
    assert run_cli_json("run", "posts.jsonl", *STATE) == run_cli_json("run", "posts.jsonl")


@two_cores
def test_the_reader_ends_with_a_killed_run(blocked_service):
    service, reader, _ = blocked_service
    assert not has_ended(reader)
    service.kill()
    wait_until(lambda: has_ended(reader))
