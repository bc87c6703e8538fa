"""A time is read correctly, or is reported."""

from datetime import UTC, datetime
from math import isnan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from consumers.base import PollLimit
from consumers.decoding.batch import BatchDecoder
from consumers.decoding.post_times import PostTimeReader
from consumers.decoding.timestamps import TimestampParser
from consumers.files.source import FileSource
from nplsa.errors import NplsaError
from tests.support.decoding import (
    ISO,
    RECORDS,
    SECONDS,
    TEXT,
    decode_file,
    make_chunk,
    make_options,
    write_table,
)


def parse_time(value, order=None, zone=None):
    return TimestampParser(order, {}, zone).parse([value], "test")[0]


@pytest.mark.parametrize(
    "value",
    [
        SECONDS,
        str(SECONDS),
        SECONDS * 1e9,
        45335.4375,
        20240213103000,
        "202402131030",
        "2024-02-13 10:30",
        "2024-02-13T11:30+01:00",
        "13 Feb 2024 10:30",
        "2024/02/13 10:30",
        "Tue Feb 13 10:30:00 +0000 2024",
        "Tue Feb 13 02:30:00 PST 2024",
        "Tue, 13 Feb 2024 16:00:00 +0530",
        "2024-02-13 13:30:00 GMT+3",
        "Tue Feb 13 2024 05:30:00 GMT-0500 (Eastern Standard Time)",
        "February 13, 2024 at 5:30 AM ET",
        "2024-02-13 19:30 Asia/Tokyo",
        "13-Feb-24 10:30AM",
        "2024-02-13 10:30:00 +0000 UTC",
        "2/13/2024 12:30 a.m. HST",
        "10:30 13.02.2024",
        "2024年2月13日 10:30",
        "2024-02-13T10:30:00.000000000Z",
    ],
)
def test_time_formats_give_same_instant(value, caplog):
    assert parse_time(value) == SECONDS
    assert not caplog.text


@pytest.mark.parametrize(
    "value", ["5 hours ago", "2024-02-13 10:30 XYZT", "10:30", "Feb 13", 12, "2024-02-13 25:00"]
)
def test_invalid_time_is_reported(value, caplog):
    assert isnan(parse_time(value))
    assert "not a valid time" in caplog.text


def test_ambiguous_zone_is_reported_and_resolved_by_option(caplog):
    assert parse_time("2024-02-13 18:30 CST", zone="Asia/Shanghai") == SECONDS
    assert not caplog.text
    assert parse_time("2024-02-13 04:30 CST") == SECONDS
    assert "--timezone" in caplog.text


def test_timezone_option_applies_only_without_zone():
    values = ["2024-02-13 11:30", ISO, SECONDS, "2024-02-13 02:30 PST"]
    assert [parse_time(value, zone="Europe/Berlin") for value in values] == [SECONDS] * 4


def test_ambiguous_date_of_live_source_needs_known_order(caplog):
    february = datetime(2024, 2, 1, tzinfo=UTC).timestamp()
    assert isnan(parse_time("01/02/2024"))
    assert "--date-order" in caplog.text
    assert TimestampParser(None, {}).parse(["01/02/2024", "13/02/2024"], "test")[0] == february
    assert parse_time("02/01/2024", order="month-first") == february


@pytest.mark.parametrize(("last_date", "month"), [("03/14/2024", 3), ("14/03/2024", 1)])
def test_date_order_of_file_is_found_ahead(tmp_path, last_date, month):
    rows = [("text", "date"), *[(TEXT, "03/01/2024")] * 5000, (TEXT, last_date)]
    source = FileSource(str(write_table(tmp_path / "posts.csv", rows)), make_options())
    posts = BatchDecoder(make_options()).decode(source.poll(PollLimit(1, 1000), 0))
    assert datetime.fromtimestamp(posts.times[0], UTC).month == month


def test_file_without_evidence_of_date_order_is_rejected(tmp_path):
    path = write_table(tmp_path / "posts.csv", [("text", "date"), (TEXT, "03/01/2024")])
    with pytest.raises(NplsaError, match="--date-order"):
        decode_file(path)
    assert not isnan(decode_file(path, date_order="day-first").times[0])


@given(st.text("0123456789 :/.-+,TZPMe年", max_size=30) | st.floats() | st.integers())
def test_any_value_gives_finite_time_or_nan(value):
    assert not np.isinf(parse_time(value))


@given(
    st.lists(st.datetimes(), min_size=1),
    st.sampled_from(["seconds", "milliseconds", "microseconds"]),
)
def test_vectorized_utc_parser_agrees_with_scalar_parser(datetimes, precision):
    values = [f"{moment.isoformat(timespec=precision)}Z" for moment in datetimes]
    together, mixed = (TimestampParser(None, {}).parse(some, "") for some in (values, [*values, 0]))
    assert together == pytest.approx(mixed[:-1], abs=1e-3)


@pytest.mark.parametrize("invalid", ["13T24:00:00", "13T10:61:00", "13T1x:30:00", "30T10:30:00"])
def test_invalid_time_does_not_affect_others(invalid):
    first, second = TimestampParser(None, {}).parse([ISO, f"2024-02-{invalid}Z"], "")
    assert first == SECONDS
    assert isnan(second)


def test_post_time_reader_gives_one_time_per_record_without_logging(caplog):
    records = [RECORDS["v2 page"], b"{broken", {"text": TEXT, "date": "soon"}, RECORDS["plain"]]
    times = PostTimeReader(make_options()).read(make_chunk(records).records)
    np.testing.assert_array_equal(times, [SECONDS, np.nan, np.nan, SECONDS])
    assert not caplog.text


@given(
    st.lists(st.integers(SECONDS, SECONDS + 10_000), min_size=1),
    st.sampled_from(["%a %b %d %H:%M:%S +0000 %Y", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%d %H:%M:%S"]),
)
def test_times_within_same_hour_keep_minutes_and_seconds(seconds, pattern):
    values = [datetime.fromtimestamp(value, UTC).strftime(pattern) for value in seconds]
    assert TimestampParser(None, {}).parse(values, "").tolist() == seconds
