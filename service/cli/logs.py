"""Logging to standard error, as text or as JSON lines."""

import json
import logging
import re
import sys
from datetime import UTC, datetime

PACKAGES = ("nplsa", "consumers", "state", "service")
LOG_LEVELS = ("debug", "info", "warning", "error")
LOG_FORMATS = ("text", "json")

_URL_CREDENTIALS = re.compile(r"(?<=://)[^\s/]*@")
_SECRET_PARAMETER = re.compile(r"([?&][\w.-]{0,40}(?:password|token|secret|key)=)[^\s&]+", re.I)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = _escape_controls(record.getMessage())
        traceback = f"\n{self.formatException(record.exc_info)}" if record.exc_info else ""
        return redact_secrets(f"{self.formatTime(record)} {record.levelname} {message}{traceback}")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname,
            "logger": record.name,
            "message": redact_secrets(record.getMessage()),
        }
        if record.exc_info:
            entry["exception"] = redact_secrets(self.formatException(record.exc_info))
        return json.dumps(entry)


class _StderrHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """Looks ``sys.stderr`` up for each record, because the progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr
        super().emit(record)


_handler = _StderrHandler()


def configure_logging() -> None:
    logging.basicConfig(handlers=[_handler])
    logging.captureWarnings(True)
    logging.getLogger("uvicorn").setLevel(logging.ERROR)
    set_log_level("info")
    set_log_format("text")


def set_log_level(name: str) -> None:
    """Libraries stay at the warning level or above, since their debug output can hold secrets."""
    _handler.setLevel(name.upper())
    for package in PACKAGES:
        logging.getLogger(package).setLevel(name.upper())


def set_log_format(name: str) -> None:
    _handler.setFormatter(_JsonFormatter() if name == "json" else _TextFormatter())


def is_json_log() -> bool:
    return isinstance(_handler.formatter, _JsonFormatter)


def report_error(message: str) -> None:
    """Write the error that ends the command."""
    if is_json_log():
        logging.getLogger(__name__).error("%s", message)
    else:
        lines = redact_secrets(message).split("\n")
        print("Error:", "\n".join(map(_escape_controls, lines)), file=sys.stderr)


def redact_secrets(text: str) -> str:
    """Remove the credentials from URLs that a library's error message may quote."""
    return _SECRET_PARAMETER.sub(r"\1***", _URL_CREDENTIALS.sub("", text))


def _escape_controls(text: str) -> str:
    """Keep quoted input from forging a log line or sending commands to a terminal."""
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)
