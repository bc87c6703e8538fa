"""Process-wide settings. Only the command line applies them; the library changes none."""

import atexit
import gc
import io
import os
import sys


def configure_process() -> None:
    """Call this before NumPy is imported, since NumPy reads its environment only once."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle BLAS threads would only spin.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")  # Most of each page would stay unused.
    gc.set_threshold(200_000)  # Start-up allocates many objects, and the loop creates few cycles.
    atexit.register(gc.freeze)  # Skip the collection at exit.
    _reserve_standard_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def discard_standard_output() -> None:
    """Redirect standard output to the null device, so that the flush at exit cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _reserve_standard_streams() -> None:
    """Reopen closed standard streams, so that no file or socket gets their descriptors.

    Standard output is opened read-only, so that printing a result still fails.
    """
    for name, flags, mode in (
        ("stdin", os.O_RDONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode, encoding="utf-8"))
