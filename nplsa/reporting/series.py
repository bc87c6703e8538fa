"""Volume over time: time series, sparklines, peaks and the totals of a period."""

from typing import NamedTuple

import numpy as np

from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, Int64Array
from nplsa.reporting.schemas import VolumeBucket
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.columns import take_rows
from nplsa.tracking.tables.volume import DAY, HOUR, MINUTE, Volume, get_bucket_seconds
from nplsa.tracking.watermark import UNDATED_RATE

MAX_SERIES_BUCKETS = 120
SPARKLINE_BUCKETS = 24
SERIES_BUCKET_SECONDS = np.array(
    [10, 30, MINUTE, 5 * MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY, 28 * DAY]
)


class Period(NamedTuple):
    """The half-open range [start, end), in seconds since 1970."""

    start: int
    end: int

    @property
    def previous(self) -> "Period":
        return Period(2 * self.start - self.end, self.start)


class VolumeSeries(NamedTuple):
    times: Int64Array
    bucket_seconds: int
    post_counts: Int64Array
    """Shape (topics, buckets), as is ``reach``."""
    reach: Int64Array


def select_volume(tracking: TrackingState, rows: Int64Array) -> Volume:
    """Return the volume of the distinct topic ``rows``, with each row replaced by its index."""
    indices = np.full(len(tracking.topics.ids), -1)
    indices[rows] = np.arange(len(rows))
    volume = take_rows(tracking.volume, np.flatnonzero((indices >= 0)[tracking.volume.topic_rows]))
    return volume._replace(topic_rows=indices[volume.topic_rows])


def sum_period(tracking: TrackingState, period: Period) -> tuple[Int64Array, Int64Array]:
    """Return the distinct posts and the reach in ``period`` for each row of the topic table."""
    volume = tracking.volume
    selected = np.flatnonzero((volume.times >= period.start) & (volume.times < period.end))
    rows = volume.topic_rows[selected]
    row_count = len(tracking.topics.ids)
    post_counts = np.bincount(rows, volume.post_counts[selected], row_count)
    reach = np.bincount(rows, volume.reach[selected], row_count)
    return post_counts.astype(np.int64), reach.astype(np.int64)


def build_series(tracking: TrackingState, rows: Int64Array, period: Period) -> VolumeSeries:
    """Return the volume of ``rows`` in about ``MAX_SERIES_BUCKETS`` equal buckets at most."""
    step = int(_choose_steps(tracking, period.start, period.end, MAX_SERIES_BUCKETS))
    times = np.arange(period.start - period.start % step, period.end, step)
    volume = select_volume(tracking, rows)
    volume = take_rows(volume, (volume.times >= period.start) & (volume.times < period.end))
    cells = volume.topic_rows * len(times) + volume.times // step - period.start // step
    post_counts, reach = (
        np.bincount(cells, amounts, len(rows) * len(times)).astype(np.int64).reshape(-1, len(times))
        for amounts in (volume.post_counts, volume.reach)
    )
    return VolumeSeries(times, step, post_counts, reach)


def build_sparklines(
    tracking: TrackingState, volume: Volume, starts: Int64Array, ends: Int64Array
) -> list[list[int]]:
    """Return the posts of each topic of a ``select_volume`` result, in [start, end).

    A last bucket that has only just begun is left out, since it would look like a fall.
    """
    steps = _choose_steps(tracking, starts, ends, SPARKLINE_BUCKETS)
    first_buckets = starts // steps
    is_open = ends > tracking.watermark.now
    lengths = (ends - 1 + np.where(is_open, steps // 5 + 1, steps)) // steps - first_buckets
    width = SPARKLINE_BUCKETS + 2
    columns = volume.times // steps[volume.topic_rows] - first_buckets[volume.topic_rows]
    inside = (columns >= 0) & (volume.times < ends[volume.topic_rows])
    cells = (volume.topic_rows * width + columns)[inside]
    lines = np.bincount(cells, volume.post_counts[inside], len(starts) * width).astype(np.int64)
    return [
        line[:length]
        for line, length in zip(
            lines.reshape(-1, width).tolist(), lengths.clip(1).tolist(), strict=True
        )
    ]


def find_peaks(tracking: TrackingState, volume: Volume, topic_count: int) -> Int64Array:
    """Return when each topic of a ``select_volume`` result had posts at the highest rate."""
    volume = volume.sort()
    ages = int(tracking.watermark.now) - volume.times
    widths = get_bucket_seconds(ages, tracking.volume_resolution)
    offsets = np.searchsorted(volume.topic_rows, np.arange(topic_count + 1))
    cumulative_counts = np.append(0, np.cumsum(volume.post_counts))
    peaks = np.zeros(topic_count, np.int64)
    _find_modes(offsets, volume.times, widths, cumulative_counts, peaks)
    return peaks


def format_timestamps(tracking: TrackingState, times: Array) -> list[str | None]:
    """Return ``times`` in ISO 8601, or None for each in a feed without times."""
    if not tracking.watermark.has_timestamps:
        return [None] * len(times)
    return list(np.datetime_as_string(times.astype("datetime64[s]"), timezone="UTC").tolist())


def format_buckets(tracking: TrackingState, series: VolumeSeries, index: int) -> list[VolumeBucket]:
    positions: list[int | None] = [None] * len(series.times)
    if not tracking.watermark.has_timestamps:
        positions = (series.times * UNDATED_RATE).tolist()
    times = format_timestamps(tracking, series.times)
    post_counts = series.post_counts[index].tolist()
    return list(map(VolumeBucket, times, positions, post_counts, series.reach[index].tolist()))


def _choose_steps(
    tracking: TrackingState, starts: Array | int, ends: Array | int, max_buckets: int
) -> Int64Array:
    """Return round bucket widths, none of them finer than the volume is stored at ``starts``."""
    ages = int(tracking.watermark.now) - np.asarray(starts)
    stored_widths = get_bucket_seconds(ages, tracking.volume_resolution)
    minimum = np.maximum(-(np.subtract(starts, ends) // max_buckets), stored_widths)
    levels = np.searchsorted(SERIES_BUCKET_SECONDS[:-1], minimum)
    units = SERIES_BUCKET_SECONDS[levels]
    return np.asarray(-(-minimum // units) * units)


@kernel
def _find_modes(
    offsets: Int64Array,
    times: Int64Array,
    widths: Int64Array,
    cumulative_counts: Int64Array,
    peaks: Int64Array,
) -> None:
    """Write to ``peaks`` the half-sample mode of each topic's buckets, ``offsets[k:k + 2]``.

    It is the limit of taking, again and again, the shortest interval with half of the posts.
    """
    for topic in range(len(peaks)):
        low = offsets[topic]
        high = offsets[topic + 1]
        while high - low > 1:
            half = (cumulative_counts[high] - cumulative_counts[low] + 1) // 2
            best_low = low
            best_high = low + 1
            best_length = np.inf
            end = low
            for start in range(low, high):
                end = max(end, start + 1)
                while end < high and cumulative_counts[end] - cumulative_counts[start] < half:
                    end += 1
                count = cumulative_counts[end] - cumulative_counts[start]
                length = (times[end - 1] + widths[end - 1] - times[start]) / max(count, 1)
                if count >= half and length < best_length and end - start < high - low:
                    best_low = start
                    best_high = end
                    best_length = length
            low = best_low
            high = best_high
        if high > low:
            peaks[topic] = times[low]
