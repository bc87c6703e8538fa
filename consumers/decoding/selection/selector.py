"""The fields of records that are in no known wire format."""

from typing import Any, NamedTuple

from consumers.decoding.fields import (
    FieldMapping,
    FieldPath,
    TextFieldError,
    format_path,
    get_value,
    resolve_name,
)
from consumers.decoding.markup import is_placeholder
from consumers.decoding.post import Post
from consumers.decoding.selection import metadata
from consumers.decoding.selection.sample import collect_columns
from consumers.decoding.selection.text import describe_columns, select_text_paths, to_text
from consumers.decoding.time_formats import join_timestamp

MAX_CACHED_SHAPES = 1000

Record = dict[str, Any]
RecordShape = tuple[tuple[str, ...], tuple[type, ...]]
"""The top-level keys of a record and the types of their values."""


class FieldSelection(NamedTuple):
    """The paths for each field of ``Post``. Only ``text`` and ``time`` can have several."""

    text: tuple[FieldPath, ...]
    id: tuple[FieldPath, ...]
    time: tuple[FieldPath, ...]
    author: tuple[FieldPath, ...]
    lang: tuple[FieldPath, ...]
    original_id: tuple[FieldPath, ...]

    def extract_post(self, record: Record) -> Post:
        values = (to_text(get_value(record, path)) for path in self.text)
        texts = [text for text in values if text is not None]
        if not texts:
            raise TextFieldError(f"there is no text in the field {_format_paths(self.text)}")
        if len(texts) > 1:
            filled_texts = [text for text in texts if text]
            texts = [text for text in filled_texts if not is_placeholder(text)] or filled_texts[:1]
        metadata_values = [get_value(record, paths[0]) if paths else None for paths in self[1:]]
        post = Post(" ".join(dict.fromkeys(texts)), *metadata_values)
        if len(self.time) > 1:
            post.time = join_timestamp([get_value(record, path) for path in self.time])
        return post

    def describe(self) -> str:
        return ", ".join(
            f"{role} from {_format_paths(paths)}" if paths else f"no {role}"
            for role in ("text", "time", "id", "author")
            for paths in [getattr(self, role)]
        )


class FieldSelector:
    """Selects fields once from a sample, and adapts that selection to each shape of record."""

    def __init__(self, fields: FieldMapping, sample: list[Record], named_only: bool) -> None:
        """With ``named_only``, a text is taken only from a field that is named like one."""
        self.primary: FieldSelection | None = None
        """The selection for the sample as a whole."""
        self.error: TextFieldError | None = None
        """Why there is no ``primary`` selection."""
        self.missing_options = [
            f"--{role}-field {name}"
            for role in FieldMapping._fields
            for name in fields.get_names(role)
            if not _resolve_names(sample, (name,))
        ]
        """The options that name a field which no record of the sample has."""
        self._fields = fields
        self._by_shape: dict[RecordShape, FieldSelection] = {}
        self._sampled_keys = set(map(tuple, sample))
        try:
            self.primary = self._select_fields(sample, named_only) if sample else None
        except TextFieldError as error:
            self.error = error

    def get_selection(self, record: Record) -> FieldSelection:
        shape = (tuple(record), tuple(map(type, record.values())))
        if (selection := self._by_shape.get(shape)) is None:
            if len(self._by_shape) == MAX_CACHED_SHAPES:
                self._by_shape.clear()
            selection = self._by_shape[shape] = self._adapt_selection(record)
        return selection

    def _adapt_selection(self, record: Record) -> FieldSelection:
        """Where ``record`` lacks a field of the primary selection, another is taken by its name."""
        if self.error and self._sampled_keys == {tuple(record)}:
            raise type(self.error)(*self.error.args)
        text_paths = self.primary and tuple(p for p in self.primary.text if p[0] in record)
        if not self.primary or not text_paths:
            return self._select_fields([record], named_only=True)
        columns = collect_columns([record])
        adapted = {"text": _resolve_names([record], self._fields.text) or text_paths}
        for role in FieldSelection._fields[1:]:
            paths = getattr(self.primary, role)
            if not paths or paths[0][0] not in record:
                names = self._fields.get_names(role)
                replacement = (
                    _resolve_names([record], names)
                    if names
                    else metadata.select_standard_path(role, columns)
                )
                paths = replacement or paths
            adapted[role] = paths
        return FieldSelection(**adapted)

    def _select_fields(self, records: list[Record], named_only: bool) -> FieldSelection:
        columns = collect_columns(records)
        if self._fields.text:
            text_paths = _resolve_names(records, self._fields.text)
            if not text_paths:
                raise TextFieldError(
                    f"there is no text in the field {' or '.join(map(repr, self._fields.text))}; "
                    f"name it with --text-field. {describe_columns(columns)}"
                )
        else:
            text_paths = select_text_paths(columns, named_only)
        selected = {"text": text_paths}
        for role in FieldSelection._fields[1:]:
            if names := self._fields.get_names(role):
                selected[role] = _resolve_names(records, names)
            else:
                selected[role] = metadata.select_paths(role, columns, text_paths[-1])
        return FieldSelection(**selected)


def _resolve_names(records: list[Record], names: tuple[str, ...]) -> tuple[FieldPath, ...]:
    """A name that is no field but has commas is taken as a list of names."""
    paths: list[FieldPath] = []
    for name in dict.fromkeys(names):
        if path := next(filter(None, (resolve_name(record, name) for record in records)), None):
            paths.append(path)
        elif "," in name:
            paths += _resolve_names(records, tuple(name.split(",")))
    return tuple(paths)


def _format_paths(paths: tuple[FieldPath, ...]) -> str:
    return " + ".join(repr(format_path(path)) for path in paths)
