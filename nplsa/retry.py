"""Retry delays."""

from collections.abc import Iterator

INITIAL_DELAY_SECONDS = 0.25


def generate_backoff_delays(max_delay: float = 4.0) -> Iterator[float]:
    """Yield delays in seconds that double until they reach ``max_delay``."""
    delay = INITIAL_DELAY_SECONDS
    while True:
        yield delay
        delay = min(2 * delay, max_delay)
