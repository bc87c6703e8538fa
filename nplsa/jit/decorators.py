"""Decorators that compile functions with Numba, and the invalidation of Numba's cache.

Numba invalidates a cached function only when its own file changes, but a kernel also contains
helpers and constants from other files. The names of the cache files therefore include a hash of
all sources in the package, and files with another hash are deleted.

Set ``NUMBA_BOUNDSCHECK=1`` to check array indices. Checked kernels are cached separately.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

logger = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGE_ROOT = Path(__file__).parents[1]
CACHE_TAG_PREFIX = "nplsa_"
JIT_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz", "nnan"}}


def kernel(function: Function) -> Function:
    """Compile ``function`` on first call, release the GIL while it runs, and cache it on disk.

    Floating-point arguments and results must not be NaN. Division by zero does not raise.
    """
    dispatcher = numba.njit(function, nogil=True, **JIT_OPTIONS)
    qualified_name = function.__qualname__
    variant = "checked" if numba.config.BOUNDSCHECK else "unchecked"
    # Numba derives the names of the cache files from the qualified name.
    function.__qualname__ = f"{qualified_name}.{variant}.{_compute_cache_tag()}"
    with suppress(RuntimeError):  # no cache directory is writable: compile in every process
        dispatcher = numba.njit(function, cache=True, nogil=True, **JIT_OPTIONS)
        if not numba.config.DISABLE_JIT:
            _delete_stale_files(Path(dispatcher.stats.cache_path))
    function.__qualname__ = qualified_name
    return cast(Function, dispatcher)


def jitable(function: Function) -> Function:
    """Make ``function`` callable from kernels. Calls from Python run it uncompiled."""
    return cast(Function, register_jitable(**JIT_OPTIONS)(function))


def jitable_inline(function: Function) -> Function:
    """Like ``jitable``, and LLVM inlines ``function`` at every call site."""
    return cast(Function, register_jitable(forceinline=True, **JIT_OPTIONS)(function))


@cache
def _compute_cache_tag() -> str:
    digest = sha256()
    for path in sorted(PACKAGE_ROOT.rglob("*.py")):
        digest.update(path.read_bytes())
    return CACHE_TAG_PREFIX + digest.hexdigest()[:12]


@cache
def _delete_stale_files(cache_directory: Path) -> None:
    for path in cache_directory.glob(f"*.{CACHE_TAG_PREFIX}*.nb[ic]"):
        if _compute_cache_tag() not in path.name:
            with suppress(OSError):  # another process deleted it, or owns it
                path.unlink()


class _CompileLogger(event.Listener):  # type: ignore[misc]
    """Logs that kernels are being compiled, which explains a slow start."""

    def on_start(self, compile_event: Any) -> None:
        module_name = compile_event.data["dispatcher"].py_func.__module__ or ""
        if module_name.startswith("nplsa."):
            logger.info("compiling the model for this machine, which happens only once")

    def on_end(self, compile_event: Any) -> None:
        """Do nothing; ``Listener`` requires this method."""


_record_numbers = count()
# Only the first record passes. A filter also sees the records relayed from child processes.
logger.addFilter(lambda _: next(_record_numbers) == 0)
event.register("numba:compile", _CompileLogger())
