import random
import subprocess
import sys

import pytest

from tests.support.commands import read_json_lines, run_cli, run_cli_json
from tests.support.faults import FAULTS, FaultHarness, expire_offsets
from tests.support.feeds import make_demo_posts, write_posts


@pytest.mark.parametrize("fault", FAULTS.values(), ids=lambda fault: fault.__name__)
def test_nothing_is_lost_or_repeated(fault, kafka, redis, tmp_path):
    with FaultHarness(kafka, redis, tmp_path) as harness:
        outcome = fault(harness)
    assert (outcome.lost, outcome.learned_twice) == (200 if fault is expire_offsets else 0, 0)


DIE_AT = """
import os, pkgutil, sys
target, name, when = sys.argv[1:4]
owner = pkgutil.resolve_name(target)
calls = []
step = getattr(owner, name)
def exit_at_third_call(*arguments, **options):
    calls.append(1)
    if len(calls) == 3 and when == "before":
        os._exit(9)
    result = step(*arguments, **options)
    return os._exit(9) if len(calls) == 3 else result
setattr(owner, name, exit_at_third_call)
from service.cli.main import main
main(sys.argv[4:])
"""
STEPS = [
    ("service.sinks.file:FileSink", "write", "after"),
    ("service.sinks.file:FileSink", "flush", "after"),
    ("state.redis:RedisStore", "save", "before"),
    ("state.redis:RedisStore", "_run_fenced", "before"),
    ("state.redis:RedisStore", "save", "after"),
    ("consumers.kafka.source:KafkaSource", "commit", "after"),
]


def test_crash_between_any_two_steps_changes_nothing(kafka, redis, topic, tmp_path):
    posts = make_demo_posts(60_000)
    for row in random.Random(0).sample(range(len(posts)), 50):
        posts[row] = {"id": "bad"}
    source = f"kafka://{kafka.plain}/{topic}"
    path = write_posts(tmp_path / "posts.jsonl", posts)
    run_cli("publish", path, "--to", source)

    def build_command(name, state):
        outputs = [f"--{kind}={name}.{kind}" for kind in ("assignments", "events", "dead-letters")]
        return ["run", source, "--until-end", "--state", state, "--checkpoint-seconds=0", *outputs]

    unbroken = run_cli_json(*build_command("unbroken", "sqlite:///unbroken.sqlite"))
    for step in STEPS:
        died = subprocess.run(
            [sys.executable, "-c", DIE_AT, *step, *build_command("broken", redis.url)]
        )
        assert died.returncode == 9, step
    assert run_cli_json(*build_command("broken", redis.url)) == unbroken
    for kind in ("assignments", "events", "dead-letters"):
        assert read_json_lines(f"broken.{kind}") == read_json_lines(f"unbroken.{kind}") != []
