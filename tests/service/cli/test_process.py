"""Signals and standard streams, through the real command."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import COMMAND, read_json_lines, run_cli
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.servers import wait_until


def run_in_shell(arguments):
    command = ["sh", "-c", f'exec "$0" {arguments}', *COMMAND]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_unwritable_standard_output_is_an_error(redirection):
    completed = run_in_shell(f"--help {redirection}")
    assert completed.returncode == 1
    assert completed.stderr.startswith("Error: cannot write standard output")
    assert len(completed.stderr.splitlines()) == 1


def test_redirected_standard_input_is_not_overwritten(tmp_path):
    path = write_posts(tmp_path / "posts.jsonl", make_demo_posts(10))
    completed = run_in_shell("run - --overwrite --assignments posts.jsonl < posts.jsonl")
    assert (completed.returncode, len(read_json_lines(path))) == (1, 10)
    assert "standard input" in completed.stderr


def test_appended_standard_output_keeps_its_content(tmp_path):
    write_posts(tmp_path / "posts.jsonl", make_demo_posts(10))
    Path("out").write_text('"earlier"\n')
    completed = run_in_shell("run posts.jsonl --json --assignments /dev/stdout >> out")
    assert completed.returncode == 0, completed.stderr
    earlier, *assignments, summary = read_json_lines("out")
    assert (earlier, len(assignments), summary["documents"]["consumed"]) == ("earlier", 10, 10)


def test_failed_run_keeps_the_earlier_output(tmp_path):
    write_posts(tmp_path / "posts.jsonl", make_demo_posts(10))
    earlier = [{"id": "1", "topic": 3, "published": True, "mixture": {"3": 1.0}}]
    write_posts(tmp_path / "out.jsonl", earlier)
    run_cli("run", "posts.jsonl", "--assignments", "out.jsonl", "--text-field", "nope", status=1)
    assert read_json_lines("out.jsonl") == earlier


def test_sigterm_learns_every_line_taken_from_standard_input():
    lines = [json.dumps(post).encode() + b"\n" for post in make_demo_posts(20_000)]
    read_descriptor, write_descriptor = os.pipe()
    command = [*COMMAND, "run", "-", "--json", "--state", "sqlite:///state.sqlite"]
    process = subprocess.Popen(
        command, stdin=read_descriptor, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    with os.fdopen(write_descriptor, "wb") as pipe:
        pipe.writelines(lines)
        pipe.flush()
        process.terminate()
        output, errors = process.communicate(timeout=300)
    with os.fdopen(read_descriptor, "rb") as pipe:
        unread_count = pipe.read().count(b"\n")
    assert process.returncode == 1
    assert "interrupted" in errors
    assert json.loads(output)["documents"]["consumed"] == len(lines) - unread_count


def test_sigterm_does_not_wait_for_the_compiler(tmp_path, posts_file):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "empty-cache")}
    with Path("log").open("w") as log:
        process = subprocess.Popen([*COMMAND, "run", posts_file], stderr=log, env=environment)
    try:
        wait_until(lambda: "compiling" in Path("log").read_text())
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 1
    finally:
        process.kill()
    assert "interrupted while compiling" in Path("log").read_text()
