"""Carries topic edits from the HTTP thread to the thread that owns the model."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from nplsa.errors import NplsaError, TransientError
from nplsa.tracking.edits import InvalidEditError, TopicEdit, UnknownTopicError
from state.base import StoreError

MAX_PENDING_EDITS = 100


class EditQueue:
    """Accepts edits between ``open`` and ``close``, while this process owns the model."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: deque[tuple[TopicEdit, Future[int]]] = deque()
        self._is_open = False

    def submit(self, edit: TopicEdit) -> Future[int]:
        future = Future[int]()
        with self._lock:
            if not self._is_open:
                reason = "this instance is starting or is a standby; send the edit to the leader"
                future.set_exception(TransientError(reason))
            elif len(self._pending) >= MAX_PENDING_EDITS:
                future.set_exception(TransientError(f"{MAX_PENDING_EDITS} edits are waiting"))
            else:
                self._pending.append((edit, future))
        return future

    def process_next(self, apply: Callable[[TopicEdit], int]) -> None:
        """Resolve the oldest edit's future with ``apply(edit)``, unless it has been cancelled.

        One call takes one edit, so that a flood of them cannot stop the learning. An error that
        concerns more than the edit, such as a lost lease, is also raised.
        """
        if not self._pending:
            return
        edit, future = self._pending.popleft()
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(apply(edit))
        except (InvalidEditError, UnknownTopicError, StoreError) as error:
            future.set_exception(error)
        except NplsaError as error:
            future.set_exception(error)
            raise

    def open(self) -> None:
        self._is_open = True

    def close(self) -> None:
        """Refuse new edits, and fail those that are waiting."""
        with self._lock:
            self._is_open = False
        while self._pending:
            _, future = self._pending.popleft()
            if future.set_running_or_notify_cancel():
                future.set_exception(TransientError("the edit was not applied; send it again"))
