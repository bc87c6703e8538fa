"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterable
from itertools import chain
from typing import Any

from consumers.decoding.fields import FieldMapping
from consumers.decoding.file_chunk import FileInfo
from consumers.files import tables
from consumers.files.blocks import MAX_DOCUMENT_BYTES, RecordGroups, group_records, join_blocks
from nplsa.errors import NplsaError

ZIP_SIGNATURE = b"PK\3\4"
WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")
MAX_CELLS = 30_000_000
"""The reader allocates a sheet's whole rectangle, including its empty cells."""
SHEET_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(blocks: Iterable[bytes], fields: FieldMapping, file: FileInfo) -> RecordGroups:
    """Read the sheet with the most text, and the other sheets that have its header."""
    sheets = _load_sheets(join_blocks(blocks))
    if not sheets:
        return iter([])
    layouts = {
        name: tables.find_layout(rows[: tables.SAMPLED_ROW_COUNT], fields, is_table=True)
        for name, rows in sheets.items()
    }
    main_name = max(sheets, key=lambda name: sum(map(len, chain.from_iterable(sheets[name]))))
    header = layouts[main_name].header
    names = [
        name for name in sheets if name == main_name or (header and layouts[name].header == header)
    ]
    file.layout = f"sheet {', '.join(map(repr, names))}"
    file.layout += f" of {len(sheets)}" if len(names) < len(sheets) else ""
    records = (tables.encode_rows(sheets[name], layouts[name], ",") for name in names)
    return group_records(chain.from_iterable(records))


def _load_sheets(content: bytearray) -> dict[str, list[tables.Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    if content.startswith(ZIP_SIGNATURE):
        _check_size(content)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        raise NplsaError(
            f"it is an archive or a document, but not a readable workbook ({error}); "
            "unpack it, or save it as .xlsx or CSV"
        ) from error
    sheets = {}
    for name in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        if rows := [list(map(_format_cell, row)) for row in cells]:
            sheets[name] = rows
    return sheets


def _check_size(content: bytearray) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_DOCUMENT_BYTES:
            raise NplsaError(f"it unpacks to over {MAX_DOCUMENT_BYTES >> 30} GiB; save it as CSV")
        cell_count = 0
        for name in archive.namelist():
            with archive.open(name) as member:
                if dimension := SHEET_DIMENSION.search(member.read(4096)):
                    letters = enumerate(reversed(dimension[1]))
                    column_count = sum((letter - 64) * 26**power for power, letter in letters)
                    cell_count += column_count * int(dimension[2])
    if cell_count > MAX_CELLS:
        raise NplsaError(
            f"its sheets span {cell_count:,} cells, over {MAX_CELLS:,}; save it as CSV"
        )


def _format_cell(value: Any) -> str:
    """A workbook stores every number as a float."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
