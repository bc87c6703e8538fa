"""Time zones as they are written after a time: offsets, abbreviations and IANA names."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

UTC_OFFSET_HOURS = {
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2},
    **{"MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "TRT": 3, "WAT": 1, "CAT": 2, "EAT": 3},
    **{"SAST": 2, "IDT": 3, "PKT": 5, "IST": 5.5, "ICT": 7, "WIB": 7, "HKT": 8, "SGT": 8, "PHT": 8},
    **{"JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11},
    **{"NZST": 12, "NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7},
    **{"MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4, "AST": -4, "ADT": -3},
    **{"NST": -3.5, "NDT": -2.5, "BRT": -3, "ART": -3},
}
REGION_ABBREVIATIONS = {
    "PT": "America/Los_Angeles",
    "MT": "America/Denver",
    "CT": "America/Chicago",
    "ET": "America/New_York",
}
AMBIGUOUS_ABBREVIATIONS = {
    "CST": "US Central Time, not China",
    "IST": "India, not Ireland or Israel",
    "AST": "Atlantic Time, not Arabia",
}
OFFSET = re.compile(r"(?:GMT|UTC)? ?([+-])([01]?\d)(?::?([0-5]\d))?")


@lru_cache(256)
def parse_time_zone(name: str) -> tzinfo | None:
    """Return the zone that ``name`` denotes, or None. ``GMT+3`` is three hours ahead of UTC."""
    if name.upper() in UTC_OFFSET_HOURS:
        return timezone(timedelta(hours=UTC_OFFSET_HOURS[name.upper()]))
    if match := OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return ZoneInfo(REGION_ABBREVIATIONS.get(name, name))
    except (LookupError, ValueError, OSError):
        return None


def is_time_zone(value: str) -> bool:
    return len(value) < 40 and parse_time_zone(value) is not None
