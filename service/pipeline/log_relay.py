"""Carries log records from a helper process to the main one."""

import logging
from typing import NamedTuple


class LogEntry(NamedTuple):
    logger_name: str
    level: int
    message: str


class LogCollector(logging.Handler):
    """Keeps records in a picklable form until they are taken."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[LogEntry] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._entries.append(LogEntry(record.name, record.levelno, record.getMessage()))

    def take_entries(self) -> list[LogEntry]:
        entries = self._entries
        self._entries = []
        return entries


def replay_log(entries: list[LogEntry]) -> None:
    for entry in entries:
        logging.getLogger(entry.logger_name).log(entry.level, "%s", entry.message)
