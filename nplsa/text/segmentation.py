"""Dictionary-based word segmentation, by ICU, of the scripts that are written without spaces."""

import numpy as np

from nplsa.arrays.documents import gather_rows
from nplsa.arrays.hashing import to_code_points
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Int64Array, UInt32Array
from nplsa.text.scanner import MAX_TOKEN_LENGTH, Spans
from nplsa.text.token_kinds import UNSEGMENTED, WORD

MAX_CACHED_RUNS = 50_000

_segmented_runs: dict[str, str] = {}
"""Caches ``_segment_strings``. Reposts and common compounds repeat many runs."""


def segment_runs(code_points: UInt32Array, spans: Spans) -> Spans:
    """Replace each ``UNSEGMENTED`` token by its words of two or more characters."""
    runs = np.flatnonzero(spans.kinds == UNSEGMENTED)
    if not len(runs):
        return spans
    joined = join_spans(code_points, spans.starts[runs], spans.ends[runs], separator="\n")
    segments = to_code_points("".join(_segment_strings(joined[:-1].split("\n"))))
    word_lengths = np.diff(np.flatnonzero(segments == 0), prepend=-1) - 1
    capacity = len(spans.kinds) + len(word_lengths)
    output = Spans(np.zeros_like(spans.indptr), *np.empty((3, capacity), np.uint32))
    _split_runs(spans, word_lengths, output)
    return Spans(output.indptr, *(column[: output.indptr[-1]] for column in output[1:]))


@kernel
def _split_runs(spans: Spans, word_lengths: Int64Array, output: Spans) -> None:
    """Copy ``spans`` to ``output``, splitting runs by ``word_lengths``, which may be 0."""
    word = size = 0
    for text in range(len(spans.indptr) - 1):
        for token in range(spans.indptr[text], spans.indptr[text + 1]):
            start = np.int64(spans.starts[token])
            is_run = spans.kinds[token] == UNSEGMENTED
            while start < spans.ends[token]:
                length = word_lengths[word] if is_run else spans.ends[token] - start
                output.starts[size] = start
                output.ends[size] = start + min(length, MAX_TOKEN_LENGTH)
                output.kinds[size] = WORD if is_run else spans.kinds[token]
                size += length >= 2 or not is_run
                word += is_run
                start += length
        output.indptr[text + 1] = size


def _segment_strings(runs: list[str]) -> list[str]:
    """Return ``runs`` with a NUL character at each word boundary, including both ends."""
    from icu4py.breakers import WordBreaker

    results = {run: _segmented_runs.get(run, "") for run in runs}
    if new_runs := [run for run, result in results.items() if not result]:
        segments = "\0".join(["", *WordBreaker("\n".join(new_runs), "ja"), ""])
        new_results = dict(zip(new_runs, segments.split("\n"), strict=True))
        results.update(new_results)
        if len(_segmented_runs) > MAX_CACHED_RUNS:
            _segmented_runs.clear()
        _segmented_runs.update(new_results)
    return [results[run] for run in runs]


def join_spans(
    code_points: UInt32Array, starts: UInt32Array, ends: UInt32Array, *, separator: str
) -> str:
    """Return the strings ``code_points[starts[i]:ends[i]]``, each followed by ``separator``."""
    bounds = np.column_stack([starts, ends + 1]).ravel()  # rows 0, 2, 4, ... are the spans
    offsets = (ends + 1 - starts).cumsum(dtype=np.int64)
    size = int(offsets[-1]) if len(offsets) else 0
    joined = gather_rows(bounds, np.arange(0, len(bounds), 2), code_points, size)
    joined[offsets - 1] = ord(separator)
    return str(joined.data, "utf-32-le")
