"""Encodes assignments and dead letters as JSON lines."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import combinations

import msgspec
import numpy as np

from consumers.decoding.batch import RejectedRecord
from consumers.decoding.skip_reasons import SkipReason
from nplsa.inference.assignments import Assignments
from nplsa.jit.types import BoolArray, Float32Array, Int64Array

MAX_DEAD_LETTER_BYTES = 200_000
"""How much is kept of a record that is too large to learn."""
MAX_CAUSE_LENGTH = 1000
MIXTURE_DECIMALS = 4


class AssignmentRecord(msgspec.Struct, omit_defaults=True, gc=False):
    id: str | None
    topic: int | None
    published: bool
    mixture: dict[int, float]
    skipped: str | None = None


_encoder = msgspec.json.Encoder()


def encode_assignments(
    ids: Sequence[str | None], assignments: Assignments, skipped: dict[int, str]
) -> bytes:
    """Return a line for each post. ``skipped`` has the reasons of the rows without a topic."""
    topic_ids, weights, published = rank_components(assignments)
    main_topics = topic_ids[0].tolist()
    mixtures = [{topic: 1.0} for topic in main_topics]
    mixed_rows = np.flatnonzero(weights[1])
    for component_ids, component_weights in zip(
        topic_ids[:, mixed_rows], weights[:, mixed_rows], strict=True
    ):
        is_used = component_weights > 0
        for row, topic, weight in zip(
            mixed_rows[is_used].tolist(),
            component_ids[is_used].tolist(),
            component_weights[is_used].astype(np.float64).round(MIXTURE_DECIMALS).tolist(),
            strict=True,
        ):
            mixtures[row][topic] = weight
    records = list(map(AssignmentRecord, ids, main_topics, published[0].tolist(), mixtures))
    for row in np.flatnonzero(weights[0] == 0).tolist():
        records[row] = AssignmentRecord(records[row].id, None, False, {}, skipped.get(row))
    return _encoder.encode_lines(records)


def rank_components(assignments: Assignments) -> tuple[Int64Array, Float32Array, BoolArray]:
    """Return the topic ids, weights and published flags, shaped (components, posts).

    Components that name one topic after a merge are added up, and the largest comes first.
    """
    topic_ids = assignments.topic_ids.copy()
    weights = assignments.weights.copy()
    published = assignments.published.copy()
    rows = np.flatnonzero(weights[1])
    mixed_ids = topic_ids[:, rows]
    mixed_weights = weights[:, rows]
    for first, second in combinations(range(np.count_nonzero(mixed_weights.any(axis=1))), 2):
        moved = mixed_weights[second] * (mixed_ids[first] == mixed_ids[second])
        mixed_weights[first] += moved
        mixed_weights[second] -= moved
    weights[:, rows] = mixed_weights
    order = np.argsort(-mixed_weights, axis=0, kind="stable")
    topic_ids[:, rows] = topic_ids[order, rows]
    weights[:, rows] = weights[order, rows]
    published[:, rows] = published[order, rows]
    return topic_ids, weights, published


def encode_dead_letters(rejected: list[RejectedRecord]) -> bytes:
    """Return a JSON line for each record. A record that is not UTF-8 is given in Base64."""
    letters: list[dict[str, object]] = []
    for location, failure, record in rejected:
        is_too_large = failure.reason == SkipReason.TOO_LARGE
        content = record[:MAX_DEAD_LETTER_BYTES] if is_too_large else record
        letter: dict[str, object] = {
            "place": _replace_surrogates(location),
            "reason": failure.reason,
            "cause": _replace_surrogates(failure.cause[:MAX_CAUSE_LENGTH]),
        }
        try:
            letter["record"] = content.decode()
        except UnicodeDecodeError:
            letter["base64"] = b64encode(content).decode()
        if len(content) < len(record):
            letter["truncated"] = True
        letters.append(letter)
    return _encoder.encode_lines(letters)


def _replace_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()
