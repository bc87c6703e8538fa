"""Tables, as spreadsheets save them: finding the header, and a JSON record for each row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from consumers.base import MAX_RECORD_BYTES
from consumers.decoding.fields import FieldMapping, normalize_key
from consumers.decoding.selection.metadata import STANDARD_NAMES
from consumers.decoding.selection.text import BODY_WORDS, SUMMARY_WORDS, TITLE_WORDS

csv.field_size_limit(2 * MAX_RECORD_BYTES)

Row = list[str]
DELIMITERS = ",\t;|"
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv"}
CODE_FENCE_ROW = ["```"]
MAX_HEADER_ROW = 30
SAMPLED_ROW_COUNT = 100
TEXT_NAMES = BODY_WORDS | SUMMARY_WORDS | TITLE_WORDS
DATA_CELL = re.compile(r"[+-]?\d[\d .,:/TZEe+-]*|.*\d:\d\d.*|https?://\S+")
"""A number, a time or a link, none of which names a column."""
MIN_UNNAMED_TABLE_ROWS = 10
MIN_PROSE_WORDS = 5
MAX_PROSE_ROW_WIDTH = 3
"""In a wider table, a long cell in the first row can be the question of a survey."""


class TableLayout(NamedTuple):
    confidence: tuple[bool, int, float, int]
    """Orders the layouts of one file: a named text column, named roles, regularity and width."""
    first_row: int
    """The index of the first row of data."""
    header: Row | None
    column_count: int


def detect_delimiter(
    lines: list[str], name: str, fields: FieldMapping
) -> tuple[str, TableLayout] | None:
    """Return the delimiter and the layout of a table; None for plain text."""
    is_numbered = any(text_name.isdecimal() for text_name in fields.text)
    is_table = is_numbered or not TABLE_SUFFIXES.isdisjoint(Path(name.lower()).suffixes)
    layouts = {}
    single_column = None
    for delimiter in DELIMITERS:
        rows = list(islice(parse_rows(lines, delimiter), SAMPLED_ROW_COUNT))
        layout = find_layout(rows, fields, is_table)
        names_text, role_count, regularity, width = layout.confidence
        is_regular = (
            regularity >= 0.5 if is_table else regularity >= 0.95 and _has_data_column(rows)
        )
        if names_text or role_count > 1 or (width > 1 and is_regular):
            layouts[delimiter] = layout
        elif is_table and delimiter == "," and max(map(len, rows), default=0) == 1:
            single_column = (delimiter, layout)
    return max(layouts.items(), key=lambda item: item[1].confidence, default=single_column)


def find_layout(rows: list[Row], fields: FieldMapping, is_table: bool) -> TableLayout:
    """The header is the row that names the most roles, or else the first of the usual width."""
    widths = Counter(len(row) for row in rows if any(row))
    usual_width, usual_count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    filled_counts = [sum(map(bool, row)) for row in rows]
    usual_filled_count = sorted(filled_counts)[len(rows) // 2] if rows else 0
    best_score = (False, 0, False, False)
    header_index = 0
    for index, row in enumerate(rows[:MAX_HEADER_ROW]):
        roles = _find_named_roles(row, fields)
        if roles and (_has_data_cells(row) or _has_repeated_cell(row, rows)):
            roles = set()
        is_full = len(row) >= usual_width and filled_counts[index] >= min(usual_filled_count, 2)
        names_text = "text" in roles and (len(roles) > 1 or index == 0 or (is_table and is_full))
        score = (names_text, len(roles) if names_text or len(roles) > 1 else 0, is_full, any(row))
        if score > best_score:
            best_score = score
            header_index = index
    header = [cell.strip() for cell in rows[header_index]] if rows else []
    confidence = (*best_score[:2], usual_count / max(widths.total(), 1), len(header))
    if best_score[1] or not rows or not _is_data_row(rows[header_index], rows):
        return TableLayout(confidence, header_index + 1, header, len(header))
    return TableLayout(confidence, header_index, None, max(widths, default=0))


def encode_rows(rows: Iterable[Row], layout: TableLayout, delimiter: str) -> Iterator[bytes]:
    """Yield a JSON object for each row of data, and an empty record for an empty row."""
    header = layout.header or [str(index) for index in range(layout.column_count)]
    name_counts: Counter[str] = Counter()
    names = []
    for index, name in enumerate(header):
        names.append(f"{name}#{index}" if name_counts[name] else name)
        name_counts[name] += 1
    for row in islice(rows, layout.first_row, None):
        if not any(map(str.strip, row)) or row == layout.header or row == CODE_FENCE_ROW:
            yield b""
        elif not any(row[len(names) :]):
            yield msgspec.json.encode(dict(zip(names, row, strict=False)))
        elif len(names) == 1:
            yield msgspec.json.encode({names[0]: f"{delimiter} ".join(row)})
        else:
            yield delimiter.join(row).encode()  # malformed: any cell could be part of the text


def parse_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Where quotes do not pair up, each line is a row, so that one quote swallows no other rows."""
    row_lines: list[str] = []
    skip_spaces = delimiter != "\t"

    def record_lines() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    reader = csv.reader(
        record_lines(), delimiter=delimiter, skipinitialspace=skip_spaces, strict=True
    )
    while True:
        row_lines.clear()
        try:
            if (row := next(reader, None)) is None:
                return
            yield row
        except csv.Error:
            for line in row_lines:
                single_line = line.rstrip("\n").replace("\r", " ")
                line_reader = csv.reader(
                    [single_line],
                    delimiter=delimiter,
                    skipinitialspace=skip_spaces,
                    quotechar=None if single_line.count('"') % 2 else '"',
                )
                yield next(line_reader, [])


def _find_named_roles(row: Row, fields: FieldMapping) -> set[str]:
    cells = {normalize_key(cell[:200]) for cell in row}
    roles = set()
    for role in FieldMapping._fields:
        names = (part for name in fields.get_names(role) for part in (name, *name.split(",")))
        given_names = {normalize_key(name) for name in names if not name.isdecimal()}
        if cells & given_names.union(STANDARD_NAMES.get(role, TEXT_NAMES)):
            roles.add(role)
    return roles


def _has_data_cells(row: Row) -> bool:
    return 4 * sum(bool(DATA_CELL.fullmatch(cell[:100].strip())) for cell in row) > len(row)


def _has_data_column(rows: list[Row]) -> bool:
    """Return whether a column holds numbers or times throughout, which lines of prose do not."""
    columns = zip(*filter(None, rows[1 : MIN_UNNAMED_TABLE_ROWS + 1]), strict=False)
    return len(rows) > MIN_UNNAMED_TABLE_ROWS and any(
        all(len(cell) < 40 and DATA_CELL.fullmatch(cell) for cell in column) for column in columns
    )


def _has_repeated_cell(row: Row, rows: list[Row]) -> bool:
    """Return whether a cell of ``row`` is a frequent value of its column, as a category is."""
    other_rows = [other for other in rows if other != row]
    return any(
        cell and sum(other[index : index + 1] == [cell] for other in other_rows) > 2
        for index, cell in enumerate(row)
    )


def _is_data_row(row: Row, rows: list[Row]) -> bool:
    """Return whether ``row``, which names no role, has cells that a header does not."""
    cells = [cell.strip() for cell in row if cell]
    if cells == [str(index) for index in range(len(cells))]:
        return False  # pandas numbers unnamed columns
    has_prose = len(row) <= MAX_PROSE_ROW_WIDTH and any(
        len(cell.split()) >= MIN_PROSE_WORDS and "?" not in cell for cell in cells
    )
    has_data = any(DATA_CELL.fullmatch(cell[:100]) for cell in cells)
    return has_prose or has_data or _has_repeated_cell(row, rows)
