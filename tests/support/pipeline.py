"""A manual clock and a scripted source, for in-process tests of the pipeline."""

import json
from collections import deque

from consumers.base import Chunk, Source
from nplsa.query.snapshot import Snapshot
from service.pipeline.factory import make_empty_checkpoint
from service.settings import Settings
from service.status import ServiceStatus


class ManualClock:
    def __init__(self):
        self.now = 1000.0

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


class ScriptedSource(Source):
    """A live source. Each poll takes one step: posts to return, or a function to call."""

    name = "scripted"
    is_live = True

    def __init__(self, steps, clock, poll_seconds=1.0):
        self.committed_positions = []
        self._steps = deque(steps)
        self._clock = clock
        self._poll_seconds = poll_seconds
        self._position = 0

    def open(self, position):
        self._position = position or 0

    def poll(self, limit, timeout):
        self._clock.advance(self._poll_seconds)
        step = self._steps.popleft()
        self.ended = not self._steps
        if callable(step):
            step()
            return []
        offsets = range(self._position, self._position + len(step))
        self._position += len(step)
        records = [json.dumps(post).encode() for post in step]
        return [Chunk(records, self.name, offsets)] if records else []

    def get_position(self):
        return self._position

    def commit(self, position, wait):
        self.committed_positions.append(position)


def make_status(clock):
    return ServiceStatus(Snapshot(*make_empty_checkpoint(Settings(()))), clock)
