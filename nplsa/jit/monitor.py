"""Tells other threads whether Numba is compiling."""

from typing import Any

from numba.core import event


class CompilationMonitor(event.Listener):  # type: ignore[misc]
    """Observes compilations from its creation until ``close``. Cache loads do not count."""

    def __init__(self) -> None:
        self._depth = 0
        event.register("numba:compile", self)

    @property
    def is_compiling(self) -> bool:
        return self._depth > 0

    def on_start(self, _event: Any) -> None:
        self._depth += 1

    def on_end(self, _event: Any) -> None:
        self._depth -= 1

    def close(self) -> None:
        event.unregister("numba:compile", self)
