"""Graceful shutdown on SIGTERM and SIGINT."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
COMPILATION_POLL_SECONDS = 0.05


def install_stop_handlers() -> threading.Event:
    """Return an event that the first stop signal sets. A second signal kills the process.

    A thread sets the event, because Python runs a handler only when the main thread returns from
    native code, and the code that the handler interrupts may hold the event's lock.
    """
    stop = threading.Event()
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)

    def wait_for_signal() -> None:
        while receiver.recv(1)[0] not in STOP_SIGNALS:
            pass
        stop.set()

    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _frame: signal.signal(received, signal.SIG_DFL))
    threading.Thread(target=wait_for_signal, name="signals", daemon=True).start()
    return stop


@contextmanager
def exit_if_compiling(stop: threading.Event, exit_status: int) -> Iterator[None]:
    """Exit the process at once if ``stop`` is set while Numba compiles, which takes many seconds.

    This has the effect of a crash, so the block must hold no record that cannot be read again.
    """
    from nplsa.jit.monitor import CompilationMonitor

    finished = threading.Event()

    def watch(monitor: CompilationMonitor) -> None:
        stop.wait()
        while not finished.wait(COMPILATION_POLL_SECONDS):
            if monitor.is_compiling:
                log.warning("interrupted while compiling; the last checkpoint, if any, stands")
                for child in multiprocessing.active_children():
                    child.kill()
                os._exit(exit_status)

    with closing(CompilationMonitor()) as monitor:
        threading.Thread(target=watch, args=(monitor,), name="compilation", daemon=True).start()
        try:
            yield
        finally:
            finished.set()
