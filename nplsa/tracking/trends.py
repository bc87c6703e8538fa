"""Which topics are active, how large they are now, and which rise above their own baseline.

Time is measured in *steps* back from the watermark. ``k`` steps span at least ``k`` minutes and at
least ``k * STEP_POSTS`` distinct posts, so that one rule serves fast and slow feeds.
"""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, BoolArray, Float64Array, Int64Array
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.hyperloglog import estimate_cardinalities
from nplsa.tracking.tables.topics import FEED_ROW, TopicStatus
from nplsa.tracking.tables.volume import BUCKET_SECONDS, DAY, HOUR, MINUTE

STEP_SECONDS = MINUTE
STEP_POSTS = 300
WINDOW_STEPS = (1, 4, 12, 36)
"""The longest only ranks topics: its score stays below the thresholds."""
BASELINE_FACTOR = 8
"""A window is compared with a baseline this many times as long, which ends where it begins."""
PEAK_STEPS = 24
"""How far back a peak is looked for."""
EDGE_STEPS = np.array([0.5, *range(1, PEAK_STEPS + 1), 36, 108, 324])
MIN_WINDOW_AUTHORS = 4
BURST_THRESHOLD = 5.0
"""Standard deviations. Every topic is tested again and again, so chance must be very unlikely."""
EMERGING_THRESHOLD = 4.0
MIN_BURST = 1.5
"""A score that is nearer to 0 is reported as 0."""
DECLINE_THRESHOLD = 3.0
COHERENCE_FACTORS = ((0.1, 0.4), (0.2, 1.0))
AUTOMATION_FACTORS = ((0.0, 0.5), (1.0, 0.2))
AUTHOR_FACTORS = ((4, 15, 60), (0.4, 0.7, 1.0))
"""A score below the thresholds is mostly chance. So that stories come first, it is multiplied by
factors that are interpolated from the topic's coherence, automation score and authors."""
DRIFT_FACTORS = ((0.1, 0.2), (0.5, 1.0))
"""By coherence, on the slow rise of an established topic, which chatter shows as it broadens."""
NEW_TOPIC_RATIO = 0.15
"""An emerging topic has at most this many authors in a baseline for each in its window."""
MIN_CHANGE_RATIO = 1.5
"""A topic's share of the feed and its rate must both change by this factor."""
MIN_IDLE_SECONDS = 2 * MINUTE
ACTIVE_POSTS = 5000
ACTIVE_SECONDS = (HOUR, 30 * DAY)
"""A topic is active if it has one of the last ``ACTIVE_POSTS`` posts, within these time limits."""
SHARE_WEIGHTS = (0.8, 0.15, 0.05)
"""The weights in ``share`` of the last step, the last eight steps, and the active period."""
MIN_FEED_AUTHOR_RATIO = 0.5
"""In a feed with fewer distinct authors for each post, such as one account's, posts are counted."""
MIN_TOPIC_AUTHOR_RATIO = 0.5
MIN_AUTOMATION_SCORE = 0.5
MIN_CAMPAIGN_REACH = 50
CAMPAIGN_RATIO = 1.3
"""A campaign has this many times as many posts for each author as the whole feed."""

_PEAK_EDGES = [np.arange(2), *(np.arange(size, PEAK_STEPS + 1, size) for size in (1, 2, 4, 8))]
"""Ways to divide the recent past into equal bins, as indices into ``EDGE_STEPS``."""


class TrendState(StrEnum):
    EMERGING = "emerging"
    RISING = "rising"
    STEADY = "steady"
    FADING = "fading"
    FADED = "faded"
    RETIRED = "retired"


class Trends(NamedTuple):
    """The arrays have one element for each row of the topic table."""

    burst_scores: Float64Array
    story_scores: Float64Array
    """Orders topics with equal burst scores: high for many recent authors and shared words."""
    emerging_mask: BoolArray
    rising_mask: BoolArray
    """It includes the emerging topics."""
    fading_mask: BoolArray
    edges: Int64Array
    """The times that are ``EDGE_STEPS`` before the watermark."""


class Activity(NamedTuple):
    """The arrays have one element for each row of the topic table."""

    active_mask: BoolArray
    shares: Float64Array
    documents: Float64Array


def compute_activity(tracking: TrackingState) -> Activity:
    topics = tracking.topics
    counts = tracking.counts
    now = tracking.watermark.now
    published_mask = topics.statuses == TopicStatus.PUBLISHED
    if tracking.is_static:
        documents = counts.post_counts.astype(float)
        return Activity(published_mask, documents / max(documents[FEED_ROW], 1), documents)
    spans = now - _find_edges(tracking, np.array([1, 8, ACTIVE_POSTS / STEP_POSTS]))
    spans[2] = np.clip(spans[2], *ACTIVE_SECONDS)
    spans = spans.clip(max=spans[2]) if tracking.watermark.has_timestamps else spans[[2, 2, 2]]
    totals = _sum_windows(tracking, tracking.volume.post_counts, (now - spans).astype(np.int64))
    shares = SHARE_WEIGHTS @ (totals / totals[:, FEED_ROW, None].clip(1))
    active_mask = published_mask & (counts.last_seen >= now - spans[2])
    return Activity(active_mask, shares, shares * totals[2, FEED_ROW])


def find_automated_topics(tracking: TrackingState) -> BoolArray:
    """Return the mask of templates and advertisements, bots, and campaigns of repeated posts."""
    counts = tracking.counts
    mask = tracking.topics.automation_scores >= MIN_AUTOMATION_SCORE
    if _has_many_authors(tracking):
        mask |= counts.repeat_counts > (1 - MIN_TOPIC_AUTHOR_RATIO) * counts.post_counts
    rows = np.append(FEED_ROW, np.flatnonzero(counts.reach >= MIN_CAMPAIGN_REACH))
    author_counts = estimate_cardinalities(counts.author_registers[rows])
    posts_per_author = counts.reach[rows] / author_counts.clip(1)
    mask[rows] |= (author_counts > 0) & (posts_per_author > CAMPAIGN_RATIO * posts_per_author[0])
    return np.asarray(mask)


def compute_trends(tracking: TrackingState) -> Trends:
    volume = tracking.volume
    edges = _find_edges(tracking, EDGE_STEPS)
    amounts = volume.author_counts if _has_many_authors(tracking) else volume.post_counts
    totals = _sum_windows(tracking, amounts, edges)
    row_count = totals.shape[1]
    rows = np.flatnonzero(totals[-1] >= MIN_WINDOW_AUTHORS)
    burst_scores = np.zeros(row_count)
    is_new = np.zeros(row_count, bool)
    if len(rows) and not tracking.is_static:
        spans = tracking.watermark.now + 1 - edges
        burst_scores[rows], is_new[rows] = _score_bursts(
            totals[:, rows], spans, tracking.topics.coherences[rows]
        )
        if tracking.idle_seconds > max(MIN_IDLE_SECONDS, spans[1] / 3):
            burst_scores = burst_scores.clip(max=0)
    story_factors = np.interp(tracking.topics.coherences, *COHERENCE_FACTORS)
    story_factors *= np.interp(tracking.topics.automation_scores, *AUTOMATION_FACTORS)
    is_weak = (burst_scores > 0) & (burst_scores < EMERGING_THRESHOLD)
    burst_scores[is_weak] *= (story_factors * np.interp(totals[-1], *AUTHOR_FACTORS))[is_weak]
    burst_scores[np.abs(burst_scores) < MIN_BURST] = 0
    emerging_mask = is_new & (burst_scores >= EMERGING_THRESHOLD)
    return Trends(
        burst_scores=burst_scores,
        story_scores=story_factors**3
        * np.sqrt(totals[EDGE_STEPS.tolist().index(WINDOW_STEPS[-1])]),
        emerging_mask=emerging_mask,
        rising_mask=emerging_mask | (burst_scores >= BURST_THRESHOLD),
        fading_mask=burst_scores <= -BURST_THRESHOLD,
        edges=edges,
    )


def _has_many_authors(tracking: TrackingState) -> bool:
    counts = tracking.counts
    repeat_ratio = counts.repeat_counts[FEED_ROW] / max(counts.post_counts[FEED_ROW], 1)
    return bool(1 - repeat_ratio >= MIN_FEED_AUTHOR_RATIO)


def _score_bursts(
    totals: Float64Array, spans: Array, coherences: Array
) -> tuple[Float64Array, BoolArray]:
    """Return each topic's burst score, and whether its baseline is all but empty.

    ``totals`` has shape (edges, topics), with the feed in the first column.
    """
    windows = np.searchsorted(EDGE_STEPS, WINDOW_STEPS)
    baselines = np.searchsorted(EDGE_STEPS, np.multiply(WINDOW_STEPS, 1 + BASELINE_FACTOR))
    recent = totals[windows]
    before = totals[baselines] - recent
    scores, log_ratios = _compare_rates(recent, recent[:, :1], before, before[:, :1])
    scores *= np.minimum(recent[:, :1], before[:, :1]) >= STEP_POSTS / 3
    duration_ratios = spans[windows] / (spans[baselines] - spans[windows]).clip(1)
    rate_log_ratios = np.log(recent.clip(1e-9) / before.clip(1e-9) / duration_ratios[:, None])
    change = np.minimum(np.abs(log_ratios), rate_log_ratios * np.sign(log_ratios))
    change = (change / np.log(MIN_CHANGE_RATIO)).clip(0)
    limits = np.where(change < 1, EMERGING_THRESHOLD * change, np.inf)
    scores = scores.clip(-limits, np.where(recent < MIN_WINDOW_AUTHORS, 0, limits))

    scores[-1] = EMERGING_THRESHOLD * np.tanh(scores[-1] / BURST_THRESHOLD)
    is_new = (before <= NEW_TOPIC_RATIO * recent) & (scores >= EMERGING_THRESHOLD)
    is_drift = ~is_new[-2] & (scores[-2] > 0)
    scores[-2] *= np.where(is_drift, np.interp(coherences, *DRIFT_FACTORS), 1)

    rise = scores.max(axis=0)
    fall = scores.min(axis=0)
    burst_scores = np.where((scores[0] < -1) & (-fall > rise), fall, np.maximum(rise, scores[0]))
    peak_ratios = _compute_peak_ratios(totals, spans)
    declining_scores = (
        EMERGING_THRESHOLD * np.sqrt(peak_ratios) * np.tanh(burst_scores / BURST_THRESHOLD)
    )
    burst_scores = np.where((burst_scores > 0) & (peak_ratios < 1), declining_scores, burst_scores)
    burst_scores = np.where(scores[0] <= -BURST_THRESHOLD, fall, burst_scores)
    return burst_scores, np.asarray(is_new.any(axis=0))


def _compute_peak_ratios(totals: Float64Array, spans: Array) -> Float64Array:
    """Return each topic's latest rate over its peak rate if that is a clear fall, or else 1."""
    ratios = np.ones(totals.shape[1])
    columns = np.arange(totals.shape[1])
    for edges in _PEAK_EDGES:
        counts = np.diff(totals[edges], axis=0, prepend=0)
        durations = np.diff(spans[edges], prepend=0)[:, None]
        peaks = 1 + (counts[1:] / durations[1:].clip(STEP_SECONDS / 2)).argmax(axis=0)
        peak_durations = durations[peaks, 0].clip(STEP_SECONDS / 2)
        scores, log_ratios = _compare_rates(
            counts[0], durations[0], counts[peaks, columns], peak_durations
        )
        is_fall = (scores < -DECLINE_THRESHOLD) & (log_ratios < -np.log(MIN_CHANGE_RATIO))
        ratios[is_fall] = np.minimum(ratios, np.exp(log_ratios))[is_fall]
    return ratios


def _compare_rates(
    recent: Array, recent_exposure: Array, before: Array, before_exposure: Array
) -> tuple[Float64Array, Float64Array]:
    """Test whether Poisson counts per unit of exposure have changed.

    Returns the signed root of the likelihood-ratio statistic, which is a standard normal deviate
    if they have not, and the log of the ratio of the rates.
    """
    recent = recent.clip(1e-9)
    before = before.clip(1e-9)
    recent_exposure = recent_exposure.clip(1)
    before_exposure = before_exposure.clip(1)
    pooled_rate = (recent + before) / (recent_exposure + before_exposure)
    recent_log_ratio = np.log(recent / (recent_exposure * pooled_rate))
    before_log_ratio = np.log(before / (before_exposure * pooled_rate))
    statistic = 2 * (recent * recent_log_ratio + before * before_log_ratio)
    log_ratios = recent_log_ratio - before_log_ratio
    return np.sign(log_ratios) * np.sqrt(statistic.clip(0)), log_ratios


def _find_edges(tracking: TrackingState, steps: Array) -> Int64Array:
    """Return the start times, in descending order, of the last ``steps`` steps."""
    volume = tracking.volume
    now = int(tracking.watermark.now)
    rows = np.flatnonzero(volume.topic_rows == FEED_ROW)
    rows = rows[volume.times[rows] <= now]
    rows = rows[np.argsort(volume.times[rows], kind="stable")[::-1]]
    edges = now - (steps * STEP_SECONDS).astype(np.int64) + BUCKET_SECONDS[0] // 2
    if len(rows):
        indices = np.searchsorted(np.cumsum(volume.post_counts[rows]), steps * STEP_POSTS)
        edges = np.minimum(edges, volume.times[rows[indices.clip(max=len(rows) - 1)]])
        edges = edges.clip(volume.times[rows[-1]])
    return np.asarray(edges - edges % BUCKET_SECONDS[0])


def _sum_windows(tracking: TrackingState, amounts: Array, edges: Int64Array) -> Float64Array:
    """Return the sums of ``amounts`` from each edge to the watermark, shape (edges, topic rows)."""
    volume = tracking.volume
    totals = np.zeros((len(edges), len(tracking.topics.ids)))
    _bin_amounts(volume.topic_rows, volume.times, amounts, edges, tracking.watermark.now, totals)
    for edge in range(1, len(edges)):
        totals[edge] += totals[edge - 1]
    return totals


@kernel
def _bin_amounts(
    topic_rows: Int64Array,
    times: Int64Array,
    amounts: Array,
    edges: Int64Array,
    now: float,
    totals: Float64Array,
) -> None:
    """Add each amount to ``totals[e, topic_row]`` for the first ``e`` with ``edges[e] <= time``."""
    edge = 0
    for row in range(len(times)):
        time = times[row]
        if edges[-1] <= time <= now:
            while time < edges[edge]:
                edge += 1
            while edge and time >= edges[edge - 1]:
                edge -= 1
            totals[edge, topic_rows[row]] += amounts[row]
