"""Conversion of a column of times to seconds since 1970."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import repeat
from math import isnan, nan
from operator import sub
from typing import Any, NamedTuple

import numpy as np

from consumers.decoding.markup import is_placeholder
from consumers.decoding.time_formats import (
    EPOCH,
    EPOCH_UNITS_PER_SECOND,
    MAX_EPOCH_SECONDS,
    MAX_TIMESTAMP_LENGTH,
    MIN_EPOCH_SECONDS,
    NUMERIC_DATE,
    DateOrder,
    detect_date_order,
    has_ambiguous_order,
    parse_timestamp,
)
from consumers.decoding.time_zones import AMBIGUOUS_ABBREVIATIONS, parse_time_zone
from nplsa.errors import NplsaError
from nplsa.jit.types import Float64Array

log = logging.getLogger(__name__)

MAX_WARNINGS = 20
MINUTES_AND_SECONDS = re.compile(r"([^:]*\d:)([0-5]\d)(?::([0-5]\d))?(?![\d:])(.*)", re.DOTALL)


class _HourGroup(NamedTuple):
    """Times that differ only in their minutes and seconds, so that one is parsed for all."""

    text: str
    """The first of them."""
    rows: list[int]
    offsets: list[int]
    """The seconds of each since the start of the hour."""


class TimestampParser:
    """A date such as 01/02/2024 is read only in an order that is given or that its source shows."""

    def __init__(
        self,
        order: str | None,
        detected_orders: dict[str, list[str]],
        time_zone: str | None = None,
        max_warnings: int = MAX_WARNINGS,
    ) -> None:
        self.detected_orders = detected_orders
        """The orders that each origin has shown."""
        self._order = order
        self._max_warnings = max_warnings
        self._time_zone = parse_time_zone(time_zone) if time_zone else None
        self._warnings: set[tuple[str, str]] = set()

    def parse(
        self,
        values: list[Any],
        origin: str,
        read_all_values: Callable[[], Iterable[Any]] | None = None,
    ) -> Float64Array:
        """Return the seconds for each of ``values``, NaN where there is no valid time.

        ``read_all_values`` gives the times of a whole file, which must show the order of its dates.
        """
        if not any(values):
            return np.full(len(values), nan)
        for parse_column in (_parse_utc_column, _parse_epoch_column):
            with suppress(TypeError, ValueError, OverflowError):
                return parse_column(values)
        remaining_rows: list[int] = []
        elapsed = map(sub, map(datetime.fromisoformat, values), repeat(EPOCH))
        times = _collect_times(map(timedelta.total_seconds, elapsed), remaining_rows)
        hours = _group_by_hour(values, remaining_rows)
        order = self._update_order([hour.text for hour in hours], origin, read_all_values)
        for text, rows, offsets in hours:
            start = self._parse_value(text, order, origin) - offsets[0]
            for row, offset in zip(rows, offsets, strict=True):
                times[row] = start + offset
        return np.array(times)

    def _update_order(
        self, texts: list[str], origin: str, read_all_values: Callable[[], Iterable[Any]] | None
    ) -> str | None:
        """Record the orders that ``texts`` show, and return the one for ambiguous dates."""
        numeric_dates = list(filter(NUMERIC_DATE.match, texts))
        orders = {*self.detected_orders.get(origin, []), *map(detect_date_order, numeric_dates)} - {
            ""
        }
        ambiguous_date = next(filter(has_ambiguous_order, numeric_dates), None)
        if ambiguous_date and read_all_values and not (orders or self._order):
            file_orders = (detect_date_order(str(value).strip()) for value in read_all_values())
            if not (order := next(filter(None, file_orders), None)):
                raise NplsaError(
                    f"{origin}: {ambiguous_date[:MAX_TIMESTAMP_LENGTH]!r} can be day-first or "
                    "month-first, and no other date shows which; give --date-order"
                )
            orders = {order}
        if orders:
            self.detected_orders = self.detected_orders | {origin: sorted(orders)}
        return self._order or (orders.pop() if len(orders) == 1 else None)

    def _parse_value(self, text: str, order: str | None, origin: str) -> float:
        if not order and has_ambiguous_order(text):
            problem = "can be day-first or month-first; give --date-order"
            self._warn(origin, text, f"{problem}. Such posts are learned without a time")
            return nan
        is_day_first = (detect_date_order(text) or order) == DateOrder.DAY_FIRST
        seconds, zone_name = parse_timestamp(text, is_day_first, self._time_zone)
        if isnan(seconds) and text and not is_placeholder(text):
            self._warn(origin, text, "is not a valid time. Such posts are learned without a time")
        elif zone_name in AMBIGUOUS_ABBREVIATIONS and not self._time_zone:
            meaning = AMBIGUOUS_ABBREVIATIONS[zone_name]
            self._warn(origin, text, f"is read as {meaning}; --timezone names another zone")
        return seconds

    def _warn(self, origin: str, text: str, problem: str) -> None:
        if (origin, problem) not in self._warnings and len(self._warnings) < self._max_warnings:
            self._warnings.add((origin, problem))
            log.warning("%s: %r %s", origin, text[:MAX_TIMESTAMP_LENGTH], problem)


def _parse_utc_column(values: list[Any]) -> Float64Array:
    """Parse ISO 8601 times of one length that all end with Z, as those of most feeds do."""
    width = len(values[0])
    joined = "".join(values).encode("ascii")
    if width < 20 or joined[width - 1 :: width] != b"Z" * len(values):
        raise ValueError
    stamps = np.frombuffer(joined, [("time", f"S{width - 1}"), ("zone", "S1")])["time"]
    microseconds = stamps.astype("M8[s]" if width == 20 else "M8[us]").astype("M8[us]")
    return np.asarray(microseconds.view(np.int64) / 1e6)


def _parse_epoch_column(values: list[Any]) -> Float64Array:
    """Parse numbers that all count the same unit since 1970."""
    numbers = np.fromiter(map(float, values), np.float64, len(values))
    for units_per_second in EPOCH_UNITS_PER_SECOND:
        seconds = numbers / units_per_second
        # The lower bound excludes digits such as 202503030900, which are a date and a time.
        if seconds.min() >= 3 * MIN_EPOCH_SECONDS and seconds.max() < MAX_EPOCH_SECONDS:
            return seconds
    raise ValueError


def _collect_times(times: Iterator[float], failed_rows: list[int]) -> list[float]:
    """Exhaust a ``map`` at C speed. A row that raises gets NaN and is added to ``failed_rows``."""
    collected: list[float] = []
    while True:
        try:
            collected.extend(times)
        except (TypeError, ValueError):
            failed_rows.append(len(collected))
            collected.append(nan)
        else:
            return collected


def _group_by_hour(values: list[Any], rows: list[int]) -> list[_HourGroup]:
    groups: dict[tuple[str, str], _HourGroup] = {}
    for row in rows:
        if type(values[row]) not in (str, int, float):
            continue
        text = str(values[row]).strip()
        key = (text, "")
        offset = 0
        if match := MINUTES_AND_SECONDS.match(text):
            prefix, minutes, seconds, suffix = match.groups("0")
            key = (prefix, f":{suffix}")
            offset = 60 * int(minutes) + int(seconds)
        if (group := groups.get(key)) is None:
            group = groups[key] = _HourGroup(text, [], [])
        group.rows.append(row)
        group.offsets.append(offset)
    return list(groups.values())
