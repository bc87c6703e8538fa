"""Checks and opens output paths, so that no run destroys an input or an unrelated file."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from consumers.address import STANDARD_INPUT
from nplsa.errors import NplsaError
from nplsa.serialization.atomic_file import open_atomic
from service.settings import Settings
from state.base import SQLITE_SCHEME

EXPORT_COLUMNS = ("index", "id", "created_at", "author", "text", "topic", "label")
REQUIRED_KEYS = {
    "--assignments": {"id", "topic", "published", "mixture"},
    "--events": {"kind", "topic", "other", "label", "time"},
    "--dead-letters": {"place", "reason", "cause"},
    "--export": set(EXPORT_COLUMNS),
}
"""The keys by which the first line of a file is recognized as an earlier output of an option."""
REPORT_MARKERS = (b'<meta name="generator" content="nplsa">', b"<title>nplsa</title>")
REPORT_HEADER_BYTES = 4096
MAX_FIRST_LINE_BYTES = 32 << 20
SQLITE_FILE_SUFFIXES = ("", "-wal", "-shm", "-journal")

FileIdentity = tuple[int, int] | Path


def check_targets(settings: Settings) -> None:
    """Raise ``NplsaError`` if an output file cannot be written, or writing it would lose data."""
    targets = {
        "--assignments": settings.assignments,
        "--dead-letters": settings.dead_letters,
        "--events": settings.events,
        "--report": settings.report,
        "--export": settings.export,
    }
    used_files = _find_input_files(settings)
    for option, target in targets.items():
        if not target or "://" in target:
            continue
        path = Path(target)
        with translate_write_errors(path):
            if identity := _identify_file(path):
                if identity in used_files:
                    raise NplsaError(
                        f"{option} would write over {target}, which is {used_files[identity]}"
                    )
                if not _is_stream(path):
                    used_files[identity] = f"also the target of {option}"
                    _check_replaceable(option, path, settings)


def open_stream(path: Path) -> BinaryIO | None:
    """Open ``path`` for appending if it is a pipe, a device or an inherited descriptor."""
    if descriptor := _find_output_descriptor(path):
        return os.fdopen(os.dup(descriptor), "wb")  # Shares its offset with what is printed.
    return path.open("ab") if _is_stream(path) else None


@contextmanager
def open_replacement(path: str | Path) -> Iterator[BinaryIO]:
    """Yield a file that replaces ``path`` atomically on success, or appends if it is a stream."""
    with translate_write_errors(path), open_stream(Path(path)) or open_atomic(path) as file:
        yield file


@contextmanager
def translate_write_errors(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NplsaError(f"cannot write {path}: {error.strerror}") from error


def _find_input_files(settings: Settings) -> dict[FileIdentity | None, str]:
    """Return a description of each file that the run reads, by its identity."""
    files: dict[FileIdentity | None, str] = {}
    for source in settings.sources:
        if source.text == STANDARD_INPUT:
            files[_identify_status(os.fstat(0))] = "the standard input of this run"
        elif source.path:
            files[_identify_file(source.path)] = "an input of this run"
    store_url = settings.store_url or ""
    if store_url.startswith(SQLITE_SCHEME):
        for suffix in SQLITE_FILE_SUFFIXES:
            path = Path(store_url.removeprefix(SQLITE_SCHEME) + suffix)
            with suppress(OSError):  # The store reports this when it is opened.
                files[_identify_file(path)] = "the state of this run"
    return files


def _identify_file(path: Path) -> FileIdentity | None:
    """Return a value that is equal for all links to one file; None for a terminal or device."""
    try:
        return _identify_status(path.stat())
    except FileNotFoundError:
        return path.resolve()


def _identify_status(status: os.stat_result) -> FileIdentity | None:
    is_duplex = stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode)
    return None if is_duplex else (status.st_dev, status.st_ino)


def _is_stream(path: Path) -> bool:
    if not path.exists() or path.is_dir():
        return False
    is_descriptor = path.absolute().parent in (Path("/dev/fd"), Path("/proc/self/fd"))
    return not path.is_file() or is_descriptor or _find_output_descriptor(path) is not None


def _find_output_descriptor(path: Path) -> int | None:
    """Return 1 or 2 if standard output or standard error is redirected to ``path``."""
    for descriptor in (1, 2):
        with suppress(OSError):
            status = path.stat()
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


def _check_replaceable(option: str, path: Path, settings: Settings) -> None:
    directory = path.resolve().parent
    if not directory.is_dir():
        raise NplsaError(f"cannot write {path}: there is no directory {directory}")
    if path.is_dir():
        raise NplsaError(f"cannot write {path}: it is a directory")
    exists = path.exists()
    needs_directory = not exists or option in ("--report", "--export")
    if (exists and not os.access(path, os.W_OK)) or (
        needs_directory and not os.access(directory, os.W_OK)
    ):
        raise NplsaError(f"cannot write {path}: permission denied")
    if not exists or not path.stat().st_size or _is_earlier_output(option, path):
        return
    for source in settings.sources:
        if source.path and directory.is_relative_to(source.path.resolve()):
            raise NplsaError(f"{option} would write over {path}, which is in the input {source}")
    if not settings.overwrite:
        raise NplsaError(
            f"{option} would write over {path}, which is not an earlier output of {option}. "
            "Give another path, or --overwrite"
        )


def _is_earlier_output(option: str, path: Path) -> bool:
    with path.open("rb") as file:
        if option == "--report":
            header = file.read(REPORT_HEADER_BYTES)
            return any(marker in header for marker in REPORT_MARKERS)
        line = file.readline(MAX_FIRST_LINE_BYTES).removeprefix(codecs.BOM_UTF8).strip()
    if option == "--export" and line == ",".join(EXPORT_COLUMNS).encode():
        return True
    try:
        keys = msgspec.json.decode(line, type=dict[str, msgspec.Raw]).keys()
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False
    # Posts that were joined with an output have its keys too, but more besides.
    return REQUIRED_KEYS[option] <= keys and ("text" in keys) == (option == "--export")
