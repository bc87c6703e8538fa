"""Runs a generator in a child process, a few items ahead of its consumer."""

import logging
import mmap
import multiprocessing
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import cycle
from multiprocessing.connection import Connection
from typing import Any

from nplsa.errors import NplsaError
from service.pipeline.log_relay import LogCollector, replay_log

SLOT_COUNT = 8
SLOT_BYTES = 8 << 20

Producer = Callable[[Any], Iterator[Any]]


class PrefetchProcess:
    """The child's errors and log records arrive in order with its items.

    Items are pickled into a ring of shared memory slots, because a pipe's buffer holds less than
    one batch. If the parent dies, the child exits at its next use of the pipe. The child is forked,
    so this class is for Linux only.
    """

    def __init__(self, produce: Producer, name: str) -> None:
        context = multiprocessing.get_context("fork")
        self._name = name
        self._slots = cycle([mmap.mmap(-1, SLOT_BYTES) for _ in range(SLOT_COUNT)])
        self._connection, child_connection = context.Pipe()
        self._process = context.Process(
            target=self._run_child, args=(produce, child_connection), daemon=True
        )
        self._process.start()
        child_connection.close()

    def start(self, argument: object) -> None:
        """Make the child iterate over ``produce(argument)``."""
        with suppress(OSError):  # ``receive`` reports a dead child.
            self._connection.send(argument)
        for _ in range(SLOT_COUNT):
            self._release_slot()

    def poll(self, timeout: float) -> bool:
        """Return whether ``receive`` would return without blocking."""
        return self._connection.poll(timeout)

    def receive(self) -> Any:
        """Return the next item, or None after the last."""
        try:
            overflow = self._connection.recv_bytes()
        except (EOFError, OSError):
            raise NplsaError(f"{self._name} has died") from None
        slot = next(self._slots)
        item, log_entries = pickle.loads(overflow or slot)
        self._release_slot()
        replay_log(log_entries)
        if isinstance(item, NplsaError):
            raise item
        return item

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.join()

    def _release_slot(self) -> None:
        with suppress(OSError):
            self._connection.send_bytes(b"")

    def _run_child(self, produce: Producer, connection: Connection) -> None:
        self._connection.close()
        for number in (signal.SIGINT, signal.SIGTERM):  # The parent decides when to stop.
            signal.signal(number, signal.SIG_IGN)
        collector = LogCollector()
        logging.getLogger().handlers = [collector]
        with suppress(EOFError, ConnectionError):
            for item in _append_outcome(produce(connection.recv())):
                data = pickle.dumps((item, collector.take_entries()), pickle.HIGHEST_PROTOCOL)
                connection.recv_bytes()  # Wait for a free slot.
                slot = next(self._slots)
                if len(data) <= SLOT_BYTES:
                    slot[: len(data)] = data
                    data = b""
                connection.send_bytes(data)
            while True:  # Closing with unread messages would reset the parent's connection.
                connection.recv_bytes()


def _append_outcome(items: Iterator[Any]) -> Iterator[Any]:
    """Yield ``items``, followed by None or by the error that ended them."""
    try:
        yield from items
        yield None
    except NplsaError as error:
        yield NplsaError(str(error))
