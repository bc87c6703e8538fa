"""Output paths that would destroy data are refused before the run."""

import os
from pathlib import Path

import pytest

from consumers.address import SourceAddress
from nplsa.errors import NplsaError
from service.settings import Settings
from service.sinks.targets import check_targets
from tests.support.feeds import write_posts

OPTIONS = ("assignments", "dead_letters", "events", "report", "export")
ASSIGNMENT = {"id": "1", "topic": 3, "published": True, "mixture": {"3": 1.0}}


@pytest.fixture(autouse=True)
def input_file(tmp_path):
    write_posts(tmp_path / "posts.jsonl", [{"id": "1", "text": "ferry cancelled"}])


def check_outputs(source="posts.jsonl", **options):
    check_targets(Settings((SourceAddress.parse(source),), **options))


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("make_link", [os.link, os.symlink])
def test_link_to_an_input_is_refused_even_with_overwrite(option, make_link):
    make_link("posts.jsonl", "link.jsonl")
    with pytest.raises(NplsaError, match="an input of this run"):
        check_outputs(overwrite=True, **{option: "link.jsonl"})


def test_file_in_an_input_directory_is_refused_even_with_overwrite():
    with pytest.raises(NplsaError, match="in the input"):
        check_outputs(".", overwrite=True, assignments="posts.jsonl")


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("content", [b'{"id": "2", "text": "hi"}\n', b"\xff\x00", b"[" * 10**5])
def test_unrelated_file_needs_overwrite(option, content):
    Path("other.jsonl").write_bytes(content)
    with pytest.raises(NplsaError, match="--overwrite"):
        check_outputs(**{option: "other.jsonl"})
    check_outputs(overwrite=True, **{option: "other.jsonl"})


def test_earlier_output_may_be_replaced_only_by_its_own_kind(tmp_path):
    write_posts(tmp_path / "out.jsonl", [ASSIGNMENT])
    check_outputs(assignments="out.jsonl")
    with pytest.raises(NplsaError, match="--overwrite"):
        check_outputs(events="out.jsonl")


def test_posts_joined_with_assignments_are_not_an_earlier_output(tmp_path):
    write_posts(tmp_path / "out.jsonl", [ASSIGNMENT | {"text": "ferry cancelled"}])
    with pytest.raises(NplsaError, match="--overwrite"):
        check_outputs(assignments="out.jsonl")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assignments": "out", "events": "./out"}, "also the target of --assignments"),
        ({"state": "sqlite:///state", "report": "state-wal"}, "the state of this run"),
        ({"report": "missing/report.html"}, "there is no directory"),
        ({"assignments": "."}, "it is a directory"),
    ],
)
def test_unusable_target_is_refused(options, message):
    with pytest.raises(NplsaError, match=message):
        check_outputs(**options)


def test_outputs_may_share_a_device_but_not_an_empty_file():
    Path("empty").touch()
    check_outputs(assignments=os.devnull, events=os.devnull, report="empty")
    with pytest.raises(NplsaError, match="also the target"):
        check_outputs(assignments="empty", report="empty")
