"""A directory of text files, each of which is one post."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from consumers.base import MAX_RECORD_BYTES
from consumers.decoding.file_chunk import FileInfo
from consumers.files.blocks import detect_encoding
from nplsa.errors import NplsaError

TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst", ".html", ".htm")


def read_directory(directory: Path, encoding: str | None, file: FileInfo) -> Iterator[list[bytes]]:
    """Yield a record for each text file at any depth, in order of path, with the path as its id."""
    relative_paths = (
        path.relative_to(directory) for path in directory.rglob("*") if path.is_file()
    )
    paths = sorted(
        path for path in relative_paths if not any(part.startswith(".") for part in path.parts)
    )
    text_paths = [path for path in paths if path.suffix.lower() in TEXT_SUFFIXES]
    if not text_paths:
        raise NplsaError(
            "it is a directory without text files (.txt, .md, .html); "
            f"name files of records one by one, as in {directory / '*.jsonl'}"
        )
    file.layout = f"{len(text_paths):,} text files as one post each"
    if len(text_paths) < len(paths):
        file.layout += f", {len(paths) - len(text_paths):,} other files ignored"
    for path in text_paths:
        with (directory / path).open("rb") as stream:
            content = stream.read(MAX_RECORD_BYTES + 1)
        file_encoding = encoding or detect_encoding(content)
        if not content.isascii() and file_encoding != "utf-8":
            file.encoding = file_encoding
        post_id = path.as_posix().encode(errors="replace").decode()
        text = content.decode(file_encoding, "replace").removeprefix("\ufeff").strip()
        yield [msgspec.json.encode({"id": post_id, "text": text})]
