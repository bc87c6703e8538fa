"""The event-time watermark: the one clock of the model and the tracking record.

A post is *ahead* if its time is far beyond those of the posts around it. If later posts return to
the old time, it was misdated and takes the watermark's time. If it is among the last posts seen, it
is *provisional*: it keeps its time without moving the watermark, until later posts decide.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nplsa.jit.types import BoolArray, Float64Array, Int64Array

WINDOW_SIZE = 256
QUORUM = 32
"""Time jumps forward only when this many posts of a window agree."""
MIN_TOLERANCE_SECONDS = 10
ORDERED_TOLERANCE = 2
UNORDERED_TOLERANCE = 50
"""How far a post may be beyond the quorum's time, in units of the window's spread of times."""
MIN_ORDERED_RATIO = 0.7
RESET_POST_COUNT = 20_000
RESET_SECONDS = 3600
"""The watermark goes back after this many posts that advance in time, all this far behind it."""
MAX_VALID_TIME = 253_402_300_800
"""The start of the year 10000."""
UNDATED_RATE = 20
"""A feed without times is recorded as if it had this many posts a second, from time 0."""


class AcceptedTimes(NamedTuple):
    watermark: "Watermark"
    times: Float64Array
    """The time at which each post is recorded."""
    invalid_range: tuple[int, int] | None = None
    """Times recorded earlier in this closed range are wrong, and become ``replacement_time``."""
    replacement_time: int = 0


class Watermark(NamedTuple):
    now: float
    has_timestamps: bool
    recent_times: Float64Array
    """The given times of the last ``WINDOW_SIZE`` dated posts."""
    provisional_count: int
    """How many of the last ``recent_times`` are provisional."""
    late_post_count: int

    @classmethod
    def empty(cls) -> "Watermark":
        return cls(0.0, False, np.zeros(0), 0, 0)

    def accept(self, times: Float64Array) -> AcceptedTimes:
        """Judge the next posts' ``times``, which are NaN where unknown."""
        dated_mask = (times > 0) & (times < MAX_VALID_TIME)
        given = times[dated_mask]
        if not len(given):
            if self.has_timestamps or not len(times):
                return AcceptedTimes(self, np.full(len(times), self.now))
            times = self.now + np.arange(1, len(times) + 1) / UNDATED_RATE
            return AcceptedTimes(self._replace(now=float(times[-1])), times)

        known = np.append(self.recent_times, given)
        first = len(self.recent_times) - self.provisional_count
        now = self.now if first and self._count_late_posts(given) <= RESET_POST_COUNT else 0.0
        ahead_mask = _find_ahead(known, first, now)
        undecided = known[first:]
        clock = np.maximum.accumulate(np.where(ahead_mask, now, undecided).clip(now))
        clock = np.where(clock > 0, clock, _get_initial_time(clock, known))
        accepted_indices = np.flatnonzero(~ahead_mask)
        decided_count = accepted_indices[-1] + 1 if len(accepted_indices) else 0
        decided_count = max(decided_count, len(undecided) - QUORUM) * (len(known) >= 2 * QUORUM)
        misdated_mask = ahead_mask & (np.arange(len(undecided)) < decided_count)

        new = slice(self.provisional_count, None)
        result = np.append(now or clock[0], clock[new])[np.cumsum(dated_mask)]
        result[dated_mask] = np.where(misdated_mask[new], clock[new], given)
        watermark = Watermark(
            now=float(clock[-1]),
            has_timestamps=True,
            recent_times=known[-WINDOW_SIZE:].copy(),
            provisional_count=int(len(undecided) - decided_count),
            late_post_count=self._count_late_posts(given) if now else 0,
        )
        if not self.has_timestamps and self.now:
            return AcceptedTimes(watermark, result, (0, int(self.now)), int(clock[0]))
        misdated = np.flatnonzero(misdated_mask[: self.provisional_count])
        if not len(misdated):
            return AcceptedTimes(watermark, result)
        invalid_range = (int(undecided[misdated].min()), int(undecided[misdated].max()))
        return AcceptedTimes(watermark, result, invalid_range, int(clock[misdated[0]]))

    def _count_late_posts(self, given: Float64Array) -> int:
        if given.max() < self.now - RESET_SECONDS and len(self.recent_times):
            is_advancing = given.mean() >= self.recent_times.mean()
            return self.late_post_count + len(given) if is_advancing else 0
        return 0


def _get_initial_time(clock: Float64Array, known: Float64Array) -> float:
    """Return the first time in ``clock``, for the posts that precede any accepted one."""
    return float(clock[np.argmax(clock > 0)] or known.min())


def _find_ahead(known: Float64Array, first: int, now: float) -> BoolArray:
    """Return which of ``known[first:]`` are ahead of the windows before and after them."""
    times = known[first:]
    if times.max() <= now + MIN_TOLERANCE_SECONDS or len(known) < 2 * QUORUM:
        return np.zeros(len(times), bool)
    size = min(WINDOW_SIZE, len(known))
    block_size = WINDOW_SIZE // 2
    block_count = -(-len(times) // block_size)
    starts: Int64Array = first + block_size * np.arange(-1, block_count)
    windows = sliding_window_view(known, size)[starts.clip(0, len(known) - size)]
    is_ordered = (np.diff(windows) >= 0).mean(axis=1) >= MIN_ORDERED_RATIO
    windows.sort(axis=1)
    quorum_times = windows[:, -QUORUM]
    spreads = quorum_times - windows[:, size // 8]
    tolerances = spreads * np.where(is_ordered, ORDERED_TOLERANCE, UNORDERED_TOLERANCE)
    limits = np.maximum(quorum_times + tolerances, now) + MIN_TOLERANCE_SECONDS
    block_limits = np.maximum(limits[:-1], limits[1:])
    return np.asarray(times > np.repeat(block_limits, block_size)[: len(times)])
