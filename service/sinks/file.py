"""A sink that writes to a file."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import IO

from service.sinks.base import KeyProvider
from service.sinks.targets import open_stream, translate_write_errors


class FileSink:
    """Writes lines to a file, whose earlier content survives a run that fails.

    If the file has content from another run, lines go to a staging file until ``commit``. A
    resumed run appends instead, after it has cut off the lines that it will write again.
    Pipes, devices and redirected standard streams are only ever appended to.
    """

    def __init__(
        self, path: Path, is_checkpointed: bool, saved_lengths: dict[str, int] | None
    ) -> None:
        """``saved_lengths`` are the file lengths in the resumed checkpoint; None in a new run."""
        self._path = path.resolve()
        self.name = str(self._path)
        self._staging_path = self._path.with_name(f".{self._path.name}.partial")
        self._is_staged = False
        with translate_write_errors(path):
            stream = open_stream(path)
            self._is_stream = stream is not None
            if stream:
                self._file: IO[bytes] = stream
            elif saved_lengths is None:
                self._file = self._open_new(is_checkpointed)
            else:
                self._file = self._open_resumed(saved_lengths.get(self.name))

    def write(self, lines: bytes, keys: KeyProvider) -> None:
        with translate_write_errors(self._path):
            self._file.write(lines)
            self._file.flush()

    def commit(self) -> None:
        """Replace the earlier content with the staged lines, and write directly from now on.

        The lines are copied, because renaming would break links, mounts and ``tail -f``.
        """
        if not self._is_staged:
            return
        with translate_write_errors(self._path), self._file as staged:
            self._file = self._path.open("ab")
            self._file.truncate(0)
            staged.seek(0)
            shutil.copyfileobj(staged, self._file)
        self._is_staged = False
        self.flush()
        with translate_write_errors(self._staging_path):
            self._staging_path.unlink(missing_ok=True)

    def flush(self) -> int | None:
        if self._is_stream:
            return None
        with translate_write_errors(self._path):
            self._file.flush()
            os.fsync(self._file.fileno())
            return os.fstat(self._file.fileno()).st_size

    def close(self) -> None:
        with translate_write_errors(self._path):
            self._file.close()

    def _open_new(self, is_checkpointed: bool) -> IO[bytes]:
        if self._staging_path.exists():
            self._staging_path.unlink()
        self._is_staged = self._path.exists() and self._path.stat().st_size > 0
        if not self._is_staged:
            return self._path.open("ab")
        if is_checkpointed:  # A checkpoint can cover staged lines, so a restart must find them.
            return self._staging_path.open("a+b")
        return tempfile.TemporaryFile(dir=self._path.parent)

    def _open_resumed(self, saved_length: int | None) -> IO[bytes]:
        self._is_staged = saved_length is not None and self._staging_path.exists()
        file = self._staging_path.open("a+b") if self._is_staged else self._path.open("ab")
        if saved_length is not None and os.fstat(file.fileno()).st_size > saved_length:
            file.truncate(saved_length)
        return file
