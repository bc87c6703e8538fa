"""The ways in which feeds and spreadsheets write one time."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum
from functools import lru_cache
from math import isnan, nan
from typing import Any

from consumers.decoding.time_zones import AMBIGUOUS_ABBREVIATIONS, parse_time_zone

EPOCH = datetime.fromtimestamp(0, UTC)
SPREADSHEET_EPOCH = 25_569
"""1970 in a spreadsheet's count of days."""
EPOCH_UNITS_PER_SECOND = (1, 1e3, 1e6, 1e9)
MIN_EPOCH_SECONDS = 1e8
MAX_EPOCH_SECONDS = 1e10
MAX_TIMESTAMP_LENGTH = 80

NUMERIC_DATE = re.compile(
    r"(?:[A-Za-z]+,? |\d\d?:[\d:]+(?: ?[AaPp][Mm])?,? )?(\d\d?)[./-] ?(\d\d?)[./-] ?\d\d"
)
COMPACT_DATE = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
CLOCK = re.compile(
    r"(?:T|(?<![\d:+-]))(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[AaPp])\.?[Mm]\b\.?)?"
    r"(?: ?(?P<zone>(?:GMT|UTC)? ?[+-]\d\d?(?::?\d\d)?\b|[A-Z][a-z]+(?:/[\w-]+)+|[A-Z]{1,5}\b))?"
    r"(?: [A-Z]{3,5}\b| \([^()]*\))?"
)
"""A time of day with its zone, and the zone's name where that follows an offset."""
NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
MIDNIGHT = re.compile(r"[T ]00:00:00(?:\.0+)?$")
FULL_DATE = re.compile(
    r"\d{4}[./-] ?\d\d?[./-] ?\d|\d[./-] ?\d\d?[./-] ?\d\d"
    r"|[A-Za-z]{3}.*\b\d{4}\b|\d[ -][A-Za-z]{3}[ -]\d\d"
)
CJK_DATE_UNITS = str.maketrans("年月日년월일", "-- -- ")


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@lru_cache(4096)
def parse_timestamp(
    text: str, is_day_first: bool, default_zone: tzinfo | None
) -> tuple[float, str]:
    """Return the seconds, or NaN, and the name of the zone that is written in ``text``."""
    if len(text) > MAX_TIMESTAMP_LENGTH:
        return nan, ""
    try:
        moment, zone_name = _parse_datetime(text, is_day_first)
        zone = moment.tzinfo or default_zone or UTC
        if zone_name and not (default_zone and zone_name in AMBIGUOUS_ABBREVIATIONS):
            if (written_zone := parse_time_zone(zone_name)) is None:
                return nan, zone_name
            zone = written_zone
        return moment.replace(tzinfo=zone).timestamp(), zone_name
    except (ValueError, ArithmeticError):
        return nan, ""


def detect_date_order(text: str) -> str:
    """Return the only order in which a numeric date is valid, or an empty string."""
    if not (match := NUMERIC_DATE.match(text)):
        return ""
    if int(match[1]) > 12 >= int(match[2]):
        return DateOrder.DAY_FIRST.value
    return DateOrder.MONTH_FIRST.value if int(match[2]) > 12 >= int(match[1]) else ""


def has_ambiguous_order(text: str) -> bool:
    match = NUMERIC_DATE.match(text)
    numbers = set(map(int, match.groups())) if match else set()
    return len(numbers) == 2 and numbers <= set(range(1, 13))


def is_timestamp(text: str, allow_numbers: bool) -> bool:
    if not allow_numbers and NUMBER.fullmatch(text):
        return False
    return not isnan(parse_timestamp(text, detect_date_order(text) == DateOrder.DAY_FIRST, None)[0])


def has_offset(text: str) -> bool:
    """Return whether ``text`` denotes an instant: it has a zone, or counts from the epoch."""
    if clock := CLOCK.search(text[:MAX_TIMESTAMP_LENGTH]):
        return bool(clock["zone"])
    is_number = NUMBER.fullmatch(text) and not COMPACT_DATE.fullmatch(text)
    return bool(is_number) and float(text.replace(",", ".")) >= MIN_EPOCH_SECONDS


def is_date_only(text: str) -> bool:
    """Return whether ``text`` has no time of day, or only a spreadsheet's midnight."""
    if NUMBER.fullmatch(text):
        return text.isdecimal() and len(text) <= 8
    return ":" not in MIDNIGHT.sub("", text)


def is_time_of_day(text: str) -> bool:
    return CLOCK.fullmatch(text) is not None


def join_timestamp(values: list[Any]) -> str:
    """Join a date with its time of day and its zone. A spreadsheet adds 00:00:00 to a date."""
    date, *others = ("" if value is None else str(value).strip() for value in values)
    if not date or (len(others) == 1 and ":" not in date and not CLOCK.match(others[0])):
        return date
    if CLOCK.match(others[0]):
        date = MIDNIGHT.sub("", date)
    return " ".join([date, *others]).strip()


def _parse_datetime(text: str, is_day_first: bool) -> tuple[datetime, str]:
    """The time of day is split off, so that the slow date parser runs once for each date."""
    if compact := COMPACT_DATE.fullmatch(text):
        return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}"), ""
    if NUMBER.fullmatch(text):
        return _parse_number(float(text.replace(",", "."))), ""
    with suppress(ValueError):
        return datetime.fromisoformat(text), ""
    if not (clock := CLOCK.search(text)):
        return _parse_date(text, is_day_first), ""
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] in "Pp" else 0)
    date = _parse_date(f"{text[: clock.start()]} {text[clock.end() :]}".strip(), is_day_first)
    seconds = timedelta(seconds=float((clock["second"] or "0").replace(",", ".")))
    return date.replace(hour=hour, minute=int(clock["minute"])) + seconds, clock["zone"] or ""


def _parse_number(number: float) -> datetime:
    """Parse a spreadsheet's day count, which has no zone, or seconds to nanoseconds since 1970."""
    if 20_000 < number < 80_000:
        seconds = round((number - SPREADSHEET_EPOCH) * 86_400)
        return EPOCH.replace(tzinfo=None) + timedelta(seconds=seconds)
    for units_per_second in EPOCH_UNITS_PER_SECOND:
        if MIN_EPOCH_SECONDS <= number / units_per_second < MAX_EPOCH_SECONDS:
            return EPOCH + timedelta(seconds=number / units_per_second)
    raise ValueError(f"{number} is not in the range of a time")


@lru_cache(4096)
def _parse_date(text: str, is_day_first: bool) -> datetime:
    """Parse a date with a year. Anything left of a zone's name makes it invalid."""
    text = text.translate(CJK_DATE_UNITS)
    if NUMBER.fullmatch(text):
        return _parse_datetime(text, is_day_first)[0]
    if not FULL_DATE.search(text):
        raise ValueError(f"{text!r} is not a date with a year")
    from dateutil import parser

    def reject_zone(name: str | None, offset: int | None) -> None:
        if name or offset is not None:
            raise ValueError(f"the zone of {text!r} is not valid")

    date: datetime = parser.parse(
        text,
        default=EPOCH.replace(tzinfo=None),
        dayfirst=is_day_first and NUMERIC_DATE.match(text) is not None,
        tzinfos=reject_zone,
    )
    return date
