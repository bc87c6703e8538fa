import bz2
import gzip
import lzma
import os
import select
import threading

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from consumers.base import PollLimit
from consumers.decoding.options import InputOptions
from consumers.files import blocks, formats, reader
from consumers.files.source import FileSource
from nplsa.errors import NplsaError

UNLIMITED = PollLimit(10**6, 10**9)


def read_records(path, position=None, max_count=10**9):
    source = FileSource(str(path), InputOptions())
    records = []
    source.open(position)
    while not source.ended and len(records) < max_count:
        for chunk in source.poll(
            PollLimit(min(max_count - len(records), UNLIMITED.record_count), UNLIMITED.byte_count),
            1,
        ):
            records += chunk.records
    return records, source.get_position()


@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, bz2.compress, lzma.compress, zstandard.compress]
)
def test_compression_is_detected_from_content(tmp_path, compress):
    (tmp_path / "posts").write_bytes(compress(b"\xef\xbb\xbf{one}\r\n\r\n  \n{two}"))
    assert read_records(tmp_path / "posts")[0] == [b"{one}", b"{two}"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([b"", b"{a}", b"{bb}\r", b"{c}" * 9])),
    st.integers(0, 9),
    st.integers(1, 9),
)
def test_any_position_resumes_exactly(tmp_path, monkeypatch, lines, stop_count, block_bytes):
    monkeypatch.setattr(reader, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(formats, "BLOCK_BYTES", block_bytes)
    path = tmp_path / "posts"
    path.write_bytes(b"\n".join(lines))
    first, position = read_records(path, max_count=stop_count)
    assert first + read_records(path, position)[0] == [line.strip() for line in lines if line]


def test_appended_file_resumes_from_partial_line(tmp_path):
    path = tmp_path / "posts"
    path.write_bytes(b"{one}\n{tw")
    _, position = read_records(path)
    path.write_bytes(b"{one}\n{two}\n{three}\n")
    assert read_records(path, position)[0] == [b"{two}", b"{three}"]


@pytest.mark.parametrize("changed", [b"One\ntwo\n", b"one\n", b"one\ntwa\nthree\n", b""])
def test_changed_file_is_rejected(tmp_path, changed):
    path = tmp_path / "posts"
    path.write_bytes(b"one\ntwo\n")
    _, position = read_records(path)
    path.write_bytes(changed)
    with pytest.raises(NplsaError, match="has changed"):
        read_records(path, position)


def test_overlong_line_is_truncated(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_RECORD_BYTES", 100)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 10)
    monkeypatch.setattr(formats, "BLOCK_BYTES", 10)
    (tmp_path / "posts").write_bytes(b"{" * 10_000 + b"\nnext\n")
    overlong_line, following = read_records(tmp_path / "posts")[0]
    assert 100 < len(overlong_line) <= 110
    assert following == b"next"


def test_excessive_compression_ratio_is_rejected(tmp_path):
    (tmp_path / "posts").write_bytes(zstandard.compress(b"{" * (200 << 20)))
    with pytest.raises(NplsaError, match="500 times its size"):
        read_records(tmp_path / "posts")


@pytest.mark.parametrize("line_count", [3, 100_000])
def test_drain_returns_every_line_taken_from_pipe(tmp_path, line_count):
    lines = [b'{"text": "%d"}' % index for index in range(line_count)]
    os.mkfifo(tmp_path / "pipe")
    descriptor = os.open(tmp_path / "pipe", os.O_RDWR)
    with os.fdopen(descriptor, "r+b", buffering=0) as pipe:
        writer = threading.Thread(target=pipe.write, args=(b"\n".join(lines) + b"\n",))
        writer.start()
        source = FileSource(str(tmp_path / "pipe"), InputOptions())
        chunks = source.poll(PollLimit(1, 1000), 10) + source.drain()
        records = [record for chunk in chunks for record in chunk.records]
        unread = b""
        while len(records) + unread.count(b"\n") < line_count:
            assert select.select([pipe], [], [], 10)[0]
            unread += pipe.read(1 << 20)
        writer.join()
    assert records + unread.splitlines() == lines
