"""File outputs keep earlier content until they are committed, and resume from a checkpoint."""

from contextlib import closing
from pathlib import Path

import pytest

from nplsa.errors import NplsaError
from service.sinks.file import FileSink
from service.sinks.targets import open_replacement


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_bytes(b"earlier\n")
    return path


def open_sink(path, is_checkpointed=False, saved_lengths=None):
    return closing(FileSink(path, is_checkpointed, saved_lengths))


def test_uncommitted_sink_leaves_only_the_earlier_content(path):
    with open_sink(path) as sink:
        sink.write(b"new\n", list)
    assert path.read_bytes() == b"earlier\n"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("is_checkpointed", [False, True])
def test_commit_replaces_the_content_in_place(path, is_checkpointed):
    inode = path.stat().st_ino
    with open_sink(path, is_checkpointed) as sink:
        sink.write(b"1\n", list)
        sink.commit()
        sink.write(b"2\n", list)
        assert sink.flush() == 4
    assert (path.read_bytes(), path.stat().st_ino) == (b"1\n2\n", inode)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("is_committed", [False, True])
def test_resumed_sink_continues_from_the_checkpoint(path, is_committed):
    with open_sink(path, is_checkpointed=True) as sink:
        sink.write(b"1\n", list)
        saved_lengths = {sink.name: sink.flush()}
        sink.write(b"unsaved\n", list)
        if is_committed:
            sink.commit()
    with open_sink(path, True, saved_lengths) as sink:
        sink.write(b"2\n", list)
        sink.commit()
    assert path.read_bytes() == b"1\n2\n"


def test_inherited_descriptor_is_appended_to(path):
    with path.open("ab") as inherited, open_sink(Path(f"/dev/fd/{inherited.fileno()}")) as sink:
        sink.write(b"new\n", list)
        sink.commit()
    assert path.read_bytes() == b"earlier\nnew\n"


def test_failed_replacement_keeps_the_file(path):
    with pytest.raises(NplsaError, match="disk full"), open_replacement(path) as file:
        file.write(b"half")
        raise OSError(28, "disk full")
    assert path.read_bytes() == b"earlier\n"
    assert list(path.parent.iterdir()) == [path]


def test_replacement_keeps_permissions_and_symbolic_links(path):
    path.chmod(0o600)
    Path("link").symlink_to(path)
    with open_replacement("link") as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
