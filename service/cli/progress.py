"""Progress on standard error: a bar in a terminal, and log lines elsewhere."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from service.cli.logs import is_json_log

log = logging.getLogger(__name__)

REDRAW_SECONDS = 0.25
LOG_SECONDS = 10

ProgressGetter = Callable[[], tuple[int, int, int]]
"""Returns the bytes read, the total bytes (0 if unknown) and the post count."""


@contextmanager
def show_progress(get_progress: ProgressGetter) -> Iterator[None]:
    draws_bar = sys.stderr.isatty() and log.isEnabledFor(logging.INFO) and not is_json_log()
    finished = threading.Event()
    thread = threading.Thread(
        target=_draw_progress_bar if draws_bar else _log_progress, args=(get_progress, finished)
    )
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _draw_progress_bar(get_progress: ProgressGetter, finished: threading.Event) -> None:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("", total=None)
        while not finished.wait(REDRAW_SECONDS):
            read_bytes, total_bytes, post_count = get_progress()
            description = f"{post_count:,} posts"
            bar.update(
                task, completed=read_bytes, total=total_bytes or None, description=description
            )
            bar.refresh()


def _log_progress(get_progress: ProgressGetter, finished: threading.Event) -> None:
    while not finished.wait(LOG_SECONDS):
        read_bytes, total_bytes, post_count = get_progress()
        if read_bytes < total_bytes:
            log.info("%.0f%% read, %s posts", 100 * read_bytes / total_bytes, f"{post_count:,}")
