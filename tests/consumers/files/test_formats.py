"""Every file layout and encoding gives the same posts."""

import contextlib
import json
from datetime import date, time

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from consumers.base import MAX_RECORD_BYTES
from nplsa.errors import NplsaError
from tests.support.decoding import (
    ID,
    ISO,
    MOMENT,
    PLAIN,
    POST,
    RECORDS,
    SECONDS,
    SENTENCES,
    STATUS,
    TEXT,
    decode_file,
    decode_records,
    get_rows,
    make_sentences,
    to_records,
    write_table,
)

CSV = f'id,text,created_at,author\n{ID},"{TEXT}",{ISO},ann\n{ID},"{TEXT}",{ISO},ann\n'
FILES = {
    "array.json": json.dumps([PLAIN] * 2).encode(),
    "indented.json": json.dumps([PLAIN] * 2, indent=2).encode(),
    "documents.json": (json.dumps(PLAIN, indent=2) + "\n").encode() * 2,
    "wide.jsonl": ((json.dumps(PLAIN) + "\r\n") * 2).encode("utf-16"),
    "tweets.js": b"window.YTD.tweets.part0 = "
    + json.dumps([RECORDS["archive"]] * 2, indent=1).encode(),
    "stream.sse": f":)\nevent: update\ndata: {json.dumps(STATUS)}\n\n".encode() * 2,
    "fenced.json": b"```json\n" + json.dumps([PLAIN] * 2, indent=2).encode(),
    "outbox.json": json.dumps({"orderedItems": [RECORDS["activity"]] * 2}, indent=1).encode(),
    "no mark.csv": CSV.encode("utf-16-le"),
    "plain.csv": CSV.encode(),
    "excel.csv": ("Export of posts\n\n" + CSV + ",,,\n").replace("\n", "\r\n").encode("cp1252"),
    "old mac.csv": CSV.replace("\n", "\r").encode("utf-8-sig"),
    "unicode.txt": (
        " ID\tTweet Text\tDate\tUser\n" + f"{ID}\t{TEXT}\t13.02.2024 10:30\tann\n" * 2
    ).encode("utf-16"),
    "semicolons.csv": (
        "sep=;\nid;Text;time;name\n" + f"{ID};{TEXT};2/13/24 10:30 AM;ann\n" * 2
    ).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_same_posts(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert get_rows(decode_file(tmp_path / name)) == [POST] * 2


def test_parquet_is_decoded(tmp_path):
    table = pyarrow.Table.from_pylist([{**PLAIN, "id": int(ID), "created_at": MOMENT}])
    pyarrow.parquet.write_table(table, tmp_path / "posts.parquet")
    assert get_rows(decode_file(tmp_path / "posts.parquet")) == [POST]


def test_plain_text_has_one_post_per_line(tmp_path):
    lines = ["[breaking] bridge closed, again", '"quoted", she said', "my text, your time"]
    (tmp_path / "posts.txt").write_text("\n".join(lines))
    assert decode_file(tmp_path / "posts.txt").texts == lines


@pytest.mark.parametrize("later", ["fourth", '"fourth'])
def test_unpaired_quote_does_not_merge_rows(tmp_path, later):
    (tmp_path / "posts.tsv").write_text(
        f'id\ttext\n1\t"two\nlines"\n2\t"stray\n3\tthird\n4\t{later}\n'
    )
    assert decode_file(tmp_path / "posts.tsv").texts == ["two\nlines", '"stray', "third", later]


def test_truncated_array_keeps_complete_posts(tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps([PLAIN] * 3)[:-20])
    assert decode_file(tmp_path / "cut.json").skipped == {2: "malformed"}


COLUMNS = {
    "id": [f"p{index}" for index in range(len(SENTENCES))],
    "text": SENTENCES,
    "created_at": [ISO] * len(SENTENCES),
    "author": [f"user{index % 25}" for index in range(len(SENTENCES))],
}
ITEMS = to_records(COLUMNS)
ROWS = [list(item.values()) for item in ITEMS]
EXPECTED_ROWS = [(post_id, text, SECONDS, author) for post_id, text, _, author in ROWS]
OTHER_SENTENCES = make_sentences(seed=1)
DOCUMENTS = {
    "chat": {"name": "Allotment club", "messages": ITEMS},
    "nested chats": {"chats": {"list": [{"messages": ITEMS[:9]}, {"messages": ITEMS[9:]}]}},
    "video": {
        "title": "A walk around the market",
        "description": OTHER_SENTENCES[0],
        "tags": ["walk", "market"],
        "formats": [{"note": "medium quality audio only", "size": n} for n in range(90)],
        "comments": ITEMS,
    },
    "post with replies": {"id": "0", "text": OTHER_SENTENCES[0], "replies": ITEMS},
    "listing": {"data": {"children": [{"kind": "t1", "data": item} for item in ITEMS]}},
    "page under data": {"data": ITEMS, "meta": {"page": 1}},
    "page under content": {"content": ITEMS, "size": 60},
    "keyed by id": {item["id"]: item for item in ITEMS},
    "lists by column": COLUMNS,
}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_posts_inside_document_are_found(tmp_path, name, indent):
    (tmp_path / "export.json").write_text(json.dumps(DOCUMENTS[name], indent=indent))
    assert get_rows(decode_file(tmp_path / "export.json")) == EXPECTED_ROWS


@pytest.mark.parametrize("name", ["messages.text", "text"])
@pytest.mark.parametrize("page_count", [1, 3])
def test_text_field_selects_list(tmp_path, name, page_count):
    page = {"notes": [{"body": text} for text in OTHER_SENTENCES * 2], "messages": ITEMS}
    (tmp_path / "pages.jsonl").write_text(f"{json.dumps(page)}\n" * page_count)
    posts = decode_file(tmp_path / "pages.jsonl", text=(name,))
    assert get_rows(posts) == EXPECTED_ROWS * page_count


def test_pages_of_json_lines_are_expanded():
    pages = [{"next": "a", "items": ITEMS[:20]}, {"items": ITEMS[20:]}]
    assert get_rows(decode_records(pages)) == EXPECTED_ROWS


def test_document_may_exceed_record_limit(tmp_path):
    document = {"messages": ITEMS, "padding": "0" * MAX_RECORD_BYTES}
    (tmp_path / "export.json").write_text(json.dumps(document))
    assert get_rows(decode_file(tmp_path / "export.json")) == EXPECTED_ROWS


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_data_frame_layouts_are_decoded(tmp_path, orient):
    pandas.DataFrame(COLUMNS).to_json(tmp_path / "frame.json", orient=orient)
    assert get_rows(decode_file(tmp_path / "frame.json")) == EXPECTED_ROWS


@pytest.mark.parametrize("options", [{}, {"text": ("1",)}])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_table_without_header_keeps_first_row(tmp_path, delimiter, options):
    path = write_table(tmp_path / "posts.csv", ROWS, delimiter=delimiter)
    assert get_rows(decode_file(path, **options)) == EXPECTED_ROWS


@pytest.mark.parametrize(
    "header", [[], [["Kategorie", "Wortlaut"]], [["Group", "What would you like us to change?"]]]
)
def test_table_of_strings_with_unknown_or_no_header(tmp_path, header):
    path = write_table(tmp_path / "posts.csv", header + [["comment", text] for text in SENTENCES])
    assert decode_file(path).texts == SENTENCES


def test_regular_table_is_recognized_without_suffix_or_known_names(tmp_path):
    path = write_table(tmp_path / "export", [("Nr", "Beitrag"), *enumerate(SENTENCES)])
    assert decode_file(path).texts == SENTENCES


@pytest.mark.parametrize("header", [[], ["Utterance"]])
def test_single_column_table_is_unquoted(tmp_path, header):
    texts = [f"{text}, indeed" for text in SENTENCES]
    path = write_table(tmp_path / "posts.csv", [[text] for text in header + texts])
    assert decode_file(path).texts == texts


def test_workbook_is_read_from_sheets_with_posts(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Exported for the committee"])
    for name, texts in (("January", SENTENCES[:20]), ("February", SENTENCES[20:])):
        sheet = workbook.create_sheet(name)
        sheet.append([f"Posts of {name}"])
        sheet.append(["ID", "Day", "Time", "Message"])
        for text in texts:
            sheet.append([7, date(2024, 2, 13), time(10, 30), text])
    workbook.save(tmp_path / "posts.xlsx")
    expected_rows = [("7", text, SECONDS, None) for text in SENTENCES]
    assert get_rows(decode_file(tmp_path / "posts.xlsx")) == expected_rows


def test_workbook_with_huge_range_is_rejected(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "text"
    workbook.active["XFD1000000"] = "stray"
    workbook.save(tmp_path / "posts.xlsx")
    with pytest.raises(NplsaError, match="cells"):
        decode_file(tmp_path / "posts.xlsx")


def test_directory_has_one_post_per_text_file(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "b.md").write_text(TEXT, "utf-16")
    (tmp_path / "a.txt").write_text("first line\nsecond line\n")
    (tmp_path / ".hidden.txt").write_text("ignored")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    posts = decode_file(tmp_path)
    assert posts.ids == ["a.txt", "notes/b.md"]
    assert posts.texts == ["first line\nsecond line", TEXT]


def test_directory_without_text_files_is_rejected(tmp_path):
    (tmp_path / "posts.jsonl").write_text("{}")
    with pytest.raises(NplsaError, match="directory without text files"):
        decode_file(tmp_path)


ENCODED_TEXTS = {
    "cp1251": "Вчера вечером в нашем городе открылась новая библиотека",
    "cp1254": "Dün akşam şehrimizde yeni bir kütüphane açıldı ve çok kalabalıktı",
    "gbk": "昨天晚上我们的城市开了一家新的图书馆",
    "cp932": "昨日の夜、私たちの町に新しい図書館ができました",
    "cp1252": "L’été dernier, la bibliothèque a fermé très tôt",
}


@pytest.mark.parametrize("ascii_row_count", [0, 6000])
@pytest.mark.parametrize("encoding", ENCODED_TEXTS)
def test_encoding_is_detected(tmp_path, encoding, ascii_row_count):
    texts = [SENTENCES[0]] * ascii_row_count + [ENCODED_TEXTS[encoding]] * 3
    path = write_table(tmp_path / "posts.csv", [("id", "text"), *enumerate(texts)], encoding)
    assert decode_file(path).texts == texts


@pytest.mark.parametrize("content", ["text\nЖ\n", '{"text": "Ж"}'])
def test_encoding_option_overrides_detection(tmp_path, content):
    (tmp_path / "posts").write_text(content, "cp866")
    assert decode_file(tmp_path / "posts", encoding="cp866").texts == ["Ж"]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(sorted(FILES)), st.integers(0, 200), st.binary(max_size=6), st.integers(0, 30)
)
def test_corrupt_file_is_decoded_or_rejected(tmp_path, name, offset, inserted, cut):
    (tmp_path / name).write_bytes(FILES[name][:offset] + inserted + FILES[name][offset + cut :])
    with contextlib.suppress(NplsaError):
        posts = decode_file(tmp_path / name)
        assert len(posts.ids) == len(posts.texts) == len(posts.times) == len(posts.get_locations())


CAPTURES = {
    "twitter-v1-sample-stream-2017.json.bz2": 3696,
    "twitter-v1-filter-stream-2015.jsonl": 200,
    "twitter-v1-original_format_examples.json": 25,
    "twarc2-brexit.jsonl": 100,
    "twarc2-flat.jsonl": 100,
    "twarc2-noflat.jsonl": 100,
    "twarc2-edited.jsonl": 1,
    "twarc2-two_tweets.jsonl": 1,
    "twarc2-tweets_compliance.jsonl": 0,
    "twarc2-streaming_output_with_error.jsonl": 7,
    "bluesky-jetstream-expected_v1.jsonl": 17,
    "bluesky-jetstream-golden_v1.jsonl": 1,
    "mastodon-public-timeline.json": 8,
    "mastodon-stream.sse": 1,
    "csv-crisislex-t26.csv": 1442,
    "csv-airline-excel-mangled.csv": 14_640,
}


@pytest.mark.parametrize("name", CAPTURES)
def test_public_captures_have_expected_post_counts(dataset_directory, name):
    posts = decode_file(dataset_directory / "formats" / name)
    assert len(posts.ids) - len(posts.skipped) == CAPTURES[name]
