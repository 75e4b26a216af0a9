import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shoal.corpora.files import chunk, dates, limits
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.errors import ShoalError

HEADER = ["Id", "Team", "Comment"]
ROWS = [
    ["007", "billing", "The café charged me twice, again"],
    ["008", "app", 'It says "try later"\nand closes'],
    ["009", "app", "NA"],
    ["010", "billing", "Where is my invoice; it is late"],
]
TABLE = [HEADER, *ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_workbook(**sheets):
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def as_parquet(records):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), out)
    return out.getvalue()


def as_zip(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def load(*paths, notes=None, **options):
    batches = read_corpus(Source(reader="files", **options), paths, notes or Notes())
    return pa.Table.from_batches(batches).to_pydict()


CLEAN = as_csv(TABLE)
SAVED = {
    "clean.csv": CLEAN,
    "mark.CSV": CLEAN.encode("utf-8-sig"),
    "unicode.txt": as_csv(TABLE, delimiter="\t").encode("utf-16"),
    "unmarked.csv": CLEAN.encode("utf-16-be"),
    "windows.csv": CLEAN.encode("cp1252"),
    "semicolons.csv": as_csv(TABLE, delimiter=";"),
    "hint.csv": "sep=|\n" + as_csv(TABLE, delimiter="|"),
    "mac.csv": CLEAN.replace("\r\n", "\r"),
    "title.csv": "Support tickets\nExported,2024-03-01\n\n" + CLEAN,
    "padded title.csv": "Support tickets,,\n,,\n" + CLEAN,
    "blanks.csv": as_csv([[], HEADER, ROWS[0], ["", " ", ""], *ROWS[1:], []]),
    "trailing.csv": as_csv([[*row, ""] for row in TABLE]),
    "joined.csv": as_csv([*TABLE[:3], HEADER, *TABLE[3:]]),
    "nul.csv": CLEAN.replace("twice", "twi\0ce"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.zip": as_zip({"a/1.csv": as_csv(TABLE[:3]), "a/2.jsonl": as_lines(RECORDS[2:]), "__MACOSX/._1.csv": "x"}),
    "book.xlsx": as_workbook(Cover=[["Read me"]], Tickets=[["Support tickets"], [], *TABLE]),
    "book.zip": as_zip({"book.xlsx": as_workbook(Tickets=TABLE)}),
    "table.parquet": as_parquet(RECORDS),
    "table.parquet.gz": gzip.compress(as_parquet(RECORDS)),
    "no extension": as_lines(RECORDS),
    "lines.json": as_lines(RECORDS),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 4, "result": {"tickets": RECORDS}}),
    "split.json": json.dumps({"columns": HEADER, "data": ROWS}),
    "pandas.json": json.dumps({key: dict(enumerate(record[key] for record in RECORDS)) for key in HEADER}),
}


@pytest.mark.parametrize("options", [{}, {"id": " ID ", "text": "comment"}])
@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(write, name, options):
    table = load(write(name, SAVED[name]), **options)
    assert table["text"] == [row[2] for row in ROWS]
    assert table["id"] == (["007", "008", "009", "010"] if options else ["1", "2", "3", "4"])
    assert table["extra"][0] == ([] if options else [("Id", "007")]) + [("Team", "billing")]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Моя карта до сих пор не пришла, и никто не отвечает на письма"),
        ("cp932", "カードがまだ届いていません。いつ届くか教えてください"),
        ("gb18030", "我的银行卡还没有收到，请问什么时候可以寄到家里"),
        ("cp1252", "Grüße, déjà vu – it’s 5 €"),
        ("cp1250", "Moja karta jeszcze nie dotarła, proszę o szybką odpowiedź w środę"),
        ("iso8859-2", "Moja karta jeszcze nie dotarła, proszę o szybką odpowiedź w środę"),
        ("cp1254", "Kartım hâlâ gelmedi, lütfen değişiklik için bana ulaşın"),
        ("mac-roman", "Die Gebühr für die Überweisung ist höher als erwähnt"),
        ("cp850", "Die Gebühr für die Überweisung ist höher als erwähnt"),
        ("cp850", "Ma carte a été bloquée après le dépôt, et personne ne répond"),
        ("cp1252", "It’s “fine”, they said – but it isn’t"),
        ("cp1252", "I paid £5 for it"),
        ("cp1252", "Please ask José Muñoz"),
    ],
)
def test_an_older_encoding_is_detected_and_announced(write, notes, encoding, text):
    assert load(write("a.txt", f"{text}\n".encode(encoding) * 3), notes=notes)["text"] == [text] * 3
    assert "--encoding" in notes.remarks[0]


def test_the_encoding_is_settled_on_the_whole_file(write):
    assert load(write("a.txt", b"a plain line of text\n" * 60_000 + b"caf\xe9\n"))["text"][-1] == "café"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
def test_accents_count_after_megabytes_without_any(write, encoding):
    text = "Moja karta jeszcze nie dotarła, proszę o szybką odpowiedź"
    content = ("a plain line of text " * 20 + "\n") * 8000 + text
    assert load(write("a.txt", content.encode(encoding)))["text"][-1] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", ["MZ-12 is late", "Моя карта до сих пор не пришла", "カードがまだ届いていません"])
def test_unicode_is_read_without_a_remark(write, notes, encoding, text):
    content = as_csv([["id", "text"], [1, text], [2, text]]).encode(encoding)
    assert load(write("a.csv", content), notes=notes, text="text")["text"] == [text] * 2
    assert notes.remarks == []


def test_a_plain_file_loads_no_library_that_it_does_not_need(write):
    code = """if True:
        import pathlib, sys
        from shoal.corpora.read import Notes, Source, read_corpus
        list(read_corpus(Source(reader="files", time="when"), [pathlib.Path(sys.argv[1])], Notes()))
        print({"chardet", "dateparser", "httpx", "pooch", "python_calamine"} & set(sys.modules))
    """
    path = write("a.csv", "text,when\ncafé,2024-03-25T14:30:00.5Z\nlate,3/25/24 2:30 PM\n")
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "set()"


def test_a_given_encoding_is_used(write):
    assert load(write("a.txt", "Łódź\n".encode("cp1250")), encoding="cp1250")["text"] == ["Łódź"]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", 'Hi, it broke\n"Bye, now\n\nnull\n', ["Hi, it broke", '"Bye, now', "null"]),
        ("a.txt", "[urgent] it broke\n{braces} too\n", ["[urgent] it broke", "{braces} too"]),
        ("a.csv", 'text\nHi, it broke\nOh, and again\n"a\nb"\n', ["Hi, it broke", "Oh, and again", "a\nb"]),
        ("a.csv", "My card is late\nThe app is slow\n", ["My card is late", "The app is slow"]),
        ("a.csv", "What would you change?\nMake it load faster\n", ["Make it load faster"]),
        ("a.tsv", 'id\ttext\n1\t"Great" they said\n2\t"so-so\n', ['"Great" they said', '"so-so']),
        ("a.csv", 'id, text\n1, "late, again"\n2, slow\n', ["late, again", "slow"]),
        ("a.csv", "id,text,note\n1,late\n2,slow,x\n3,lost\n", ["late", "slow", "lost"]),
        ("a.json", '["late", "half \\ud83d", "a\\u0000b"]', ["late", "half \ufffd", "ab"]),
        ("a.jsonl", '{"text": "late"}\n{"Text": "slow"}\n', ["late", "slow"]),
    ],
)
def test_texts_stay_as_typed(write, name, content, texts):
    assert load(write(name, content))["text"] == texts


def test_typed_cells_are_spelt_as_a_person_would(write):
    record = {"id": 12345678901.0, "text": "late", "when": datetime(2024, 3, 1, 9, 30), "paid": True}
    for path in (
        write("a.xlsx", as_workbook(A=[list(record), list(record.values())])),
        write("a.parquet", as_parquet([record])),
    ):
        table = load(path, id="id", time="when")
        assert (table["id"], table["time"]) == (["12345678901"], [record["when"]])
        assert table["extra"] == [[("when", "2024-03-01 09:30:00"), ("paid", "true")]]


def test_json_numbers_stay_as_typed_and_objects_become_columns(write):
    table = load(write("a.jsonl", '{"text": "late", "price": 1.50, "user": {"city": "Oslo"}, "tags": ["a", "b"]}'))
    assert table["extra"] == [[("price", "1.50"), ("user.city", "Oslo"), ("tags", "a, b")]]


def test_a_headerless_file_has_numbered_columns(write, notes):
    path = write("a.csv", as_csv(ROWS, delimiter=";"))
    assert load(path, notes=notes, id="1", label="column 2")["label"] == ["billing", "app", "app", "billing"]
    assert (notes.text_columns, notes.columns) == (["column 3"], ["column 2"])
    assert len(load(path, header=True)["text"]) == 3
    assert load(write("b.csv", CLEAN), header=False)["text"][0] == "Comment"


def test_each_filled_cell_of_several_text_columns_is_a_text(write, notes):
    path = write("a.csv", "id,Need #1: why?,Need #2: why?,team\na,speed,price,x\nb,,,\n,,,\nc, ,help,y\n")
    table = load(path, notes=notes, text=["#1", 3], id="id", label="team")
    assert table["id"] == ["a", "a", "b", "c"]
    assert table["text"] == ["speed", "price", "", "help"]
    assert table["label"] == ["x", "x", None, "y"]
    first, second = notes.text_columns
    assert [dict(extra)["text_column"] for extra in table["extra"]] == [first, second, "", second]
    assert (first, notes.columns, notes.skipped) == ("Need #1: why?", ["team", "text_column"], {"blank row": 1})


def test_ids_that_a_spreadsheet_has_rounded_are_refused(write):
    rows = "".join(f"5.677{number // 2}E+17,text {number}\n" for number in range(20))
    with pytest.raises(ShoalError, match=r'10 rows have the id of another text, starting with "5\.6770E\+17"'):
        load(write("tweets.csv", f"id,text\n{rows}"), id="id")


def test_overlapping_exports_count_each_id_once(write, notes):
    first = write("1.csv", "id,text,team\n1,late,a\n2,slow,a\n,lost,a\n")
    second = write("2.csv", "TEAM,TEXT,ID\nb,late,1\nb,very slow,2\nb,lost,\nb,new,3\n")
    table = load(first, second, notes=notes, id="id", text="2")
    assert (table["id"], table["text"]) == (["1", "2", "", "", "3"], ["late", "slow", "lost", "lost", "new"])
    assert (notes.skipped, notes.columns, notes.text_columns) == ({"repeats an earlier id": 2}, ["team"], ["text"])
    assert f'"2" at {second}, line 3' in notes.remarks[0]


def test_a_folder_is_read_by_name_without_its_clutter(write, notes, tmp_path):
    for name in ("b/2.txt", "a.txt", ".hidden.txt", ".git/x.txt", "~$a.xlsx", "logo.png", "LICENSE"):
        write(name, name)
    table = load(tmp_path, notes=notes)
    assert (table["id"], table["text"]) == (["1", "2"], ["a.txt", "b/2.txt"])
    assert notes.remarks == [f"Not read, being of an unknown kind: {tmp_path / 'LICENSE'}, {tmp_path / 'logo.png'}."]


def test_a_sheet_is_asked_for_when_several_could_hold_the_texts(write):
    path = write("a.xlsx", as_workbook(March=TABLE, April=TABLE[:3]))
    with pytest.raises(ShoalError, match=r'"March" \(5 rows\), "April" \(3 rows\).*--sheet'):
        load(path)
    assert len(load(path, sheet="april")["text"]) == 2


def test_a_stray_cell_at_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ShoalError, match="column XFD and row 1,048,576"):
        load(tmp_path / "a.xlsx")


def test_a_label_is_the_same_however_its_accent_is_stored(write):
    path = write("a.csv", "text,label\nlate,caf\u00e9\nslow, cafe\u0301\n")
    assert load(path, label="label")["label"] == ["caf\u00e9"] * 2


def dated(*cells):
    return as_csv([["text", "when"], *(["late", cell] for cell in cells)])


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-25 14:30:00", "2024-03-25T16:30:00.250+02:00", "2024-03-25T14:30Z", "2024/3/25 14:30",
        "25/03/2024 14:30", "3/25/24 2:30 PM", "25.03.2024, 14:30", "25-Mar-2024 14:30", "March 25th, 2024 at 2:30pm",
        "25. März 2024 14:30", "Mon Mar 25 09:30:00 -0500 2024", "Mon, 25 Mar 2024 14:30:00 GMT", "1711377000",
        "1711377000000", "45376.6041666667", "2024年3月25日 14:30", "25 de marzo de 2024 14:30",
        "25/Mar/24 2:30 p.m.", "25 mars 2024 15:30 CET", "3/25/2024 7:30 AM PDT", "2024/03/25 20:00 GMT+05:30",
    ],
)  # fmt: skip
def test_dates_are_read_in_any_spelling(write, spelling):
    assert load(write("a.csv", dated(spelling, "")), time="when")["time"] == [datetime(2024, 3, 25, 14, 30), None]


@pytest.mark.parametrize(
    ("spelling", "moment"),
    [
        ("March 2024", datetime(2024, 3, 1)),
        ("3/2024", datetime(2024, 3, 1)),
        ("2024/3/4", datetime(2024, 3, 4)),
        ("5. Febr. 69 12:30 AM", datetime(1969, 2, 5, 0, 30)),
        ("5 Feb 68", datetime(2068, 2, 5)),
    ],
)
def test_a_date_owes_nothing_to_today_or_to_the_order_given(spelling, moment):
    assert dates.parse_date(spelling, "day-first") == dates.parse_date(spelling, "month-first") == moment


@pytest.mark.parametrize(
    "cell",
    [
        "today", "yesterday 14:30", "2 days ago", "Monday", "14:30", "March 24", "3/4", "Q1 2024", "03 04 2024",
        "by 25/04/2024 or so", "2024.1", "2024/13/01", "31/02/2024", "25 Mar 2024 25:00", "25 Mar 2024 14:61",
    ],
)  # fmt: skip
def test_a_relative_partial_or_impossible_date_is_not_guessed(cell):
    assert dates.parse_date(cell, None) is None


def test_dateparser_sees_a_day_once_however_many_times_it_has(write, monkeypatch):
    calls, parser = [], dates._parser
    monkeypatch.setattr(dates, "_parser", lambda **order: calls.append(order) or parser(**order))
    dates._day_and_zone.cache_clear()
    table = load(write("a.csv", dated(*(f"25 Mar 2024 {hour}:30" for hour in range(24)))), time="when")
    assert table["time"] == [datetime(2024, 3, 25, hour, 30) for hour in range(24)]
    assert len(calls) == 1


def test_a_long_column_without_dates_is_given_up_early(write, monkeypatch):
    monkeypatch.setattr(dates, "_MAX_VALUES_WITHOUT_DATE", 3)
    with pytest.raises(ShoalError, match='line 3: "T-1" is not a date'):
        load(write("a.csv", dated("", "T-1", "T-2", "T-3", "2024-03-25")), time="when", text="text")


def test_the_order_of_day_and_month_comes_from_the_option_or_any_other_date(write, monkeypatch):
    monkeypatch.setattr(chunk, "CHUNK_ROWS", 1)
    vague, late = write("a.csv", dated("03/04/2024")), write("b.csv", dated("03/04/2024", "04/25/2024"))
    assert load(vague, time="when", date_order="day-first")["time"] == [datetime(2024, 4, 3)]
    assert load(late, time="when")["time"][0] == load(vague, late, time="when")["time"][0] == datetime(2024, 3, 4)


def test_a_stray_value_among_dates_is_reported(write, notes):
    table = load(write("a.csv", dated("2024-03-01", "soon", "N/A")), notes=notes, time="when", text="text")
    assert table["time"] == [datetime(2024, 3, 1), None, None]
    assert 'line 3: "soon" is not a date' in notes.remarks[0]


TWO_TEXTS = "id,Subject line,Body line\n1,card is late,it never came here\n2,app is slow,it takes a minute\n"
MISTAKES = [
    ("a.csv", CLEAN, {"text": "Coment"}, r'no column "Coment" \(--text\). Did you mean "Comment"'),
    ("a.csv", CLEAN, {"label": "9"}, r'no column "9" \(--label\)'),
    ("a.csv", "provider,text\nx,late\n", {"id": "id"}, 'no column "id"'),
    ("a.csv", TWO_TEXTS, {}, r"--text 2;.*\n +2  Subject line\n +3  Body line"),
    ("a.csv", TWO_TEXTS, {"text": "line"}, 'several columns with "line"'),
    ("a.csv", "a,b\n1,2\n", {}, "looks like text"),
    ("a.csv", dated("03/04/2024"), {"time": "when"}, 'line 2: "03/04/2024" could be day-first.*--date-order'),
    ("a.csv", dated("25/04/2024", "04/25/2024"), {"time": "when"}, 'line 3: "04/25/2024" cannot be day-first'),
    ("a.csv", dated("soon"), {"time": "when"}, "not a date.*--time"),
    ("a.csv", "", {}, "no texts"),
    ("a.csv", "id,text\n", {}, "no texts"),
    ("a.csv", CLEAN + "011,app,late,again\n", {}, "line 7: 4 fields"),
    ("a.csv", CLEAN + "011,ap", {}, "line 7: the last row has 2 of 3"),
    ("a.csv", CLEAN + '011,app,"It wa', {}, "line 7: .*never closed"),
    ("a.csv", CLEAN + "\0" * 4096, {}, "half-copied"),
    ("a.csv", "text\ncafé\ndéjà".encode()[:-1], {}, "line 3: not utf-8"),
    ("a.csv", CLEAN.encode("utf-16")[:-1], {}, "not utf-16"),
    ("a.csv", CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "line 2: not utf-8.*--encoding"),
    ("a.csv", "text\ncafé\ndéjà\n".encode() + b"\xff\nvu\n", {}, "line 4: not utf-8"),
    ("a.pdf", "%PDF-1.4\n1 0 obj\n", {}, "not text"),
    ("a.png", bytes(range(256)) * 4, {}, "not text"),
    ("a.json", "[" * 100_000, {}, "nested too deeply"),
    ("a.txt", "ok\n" + "x" * 100_001, {}, "line 2: .*100,001 characters"),
]


@pytest.mark.parametrize(("name", "content", "options", "message"), MISTAKES, ids=[case[3] for case in MISTAKES])
def test_a_mistake_is_named_with_its_file(write, name, content, options, message):
    with pytest.raises(ShoalError, match=message) as error:
        load(write(name, content), **options)
    assert name in str(error.value)


@pytest.mark.parametrize("share", [0.02, 0.4, 0.97])
@pytest.mark.parametrize(
    "name", ["packed.csv.gz", "packed.zip", "book.xlsx", "table.parquet", "array.json", "lines.json", "wrapped.json"]
)
def test_a_file_cut_short_is_never_read_in_part(write, name, share):
    with pytest.raises(ShoalError, match=f"{name}.*cut short"):
        load(write(name, SAVED[name][: int(share * len(SAVED[name]))]))


@pytest.mark.parametrize("name", ["clean.csv", "packed.csv.gz", "packed.zip", "book.xlsx", "array.json"])
def test_a_file_past_the_limit_is_refused(write, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_LOADED_BYTES" if name.endswith(("xlsx", "json")) else "MAX_FILE_BYTES", 150)
    with pytest.raises(ShoalError, match="once unpacked, which is the limit"):
        load(write(name, SAVED[name]))


@pytest.mark.parametrize(
    ("values", "message"),
    [({"reader": "trec", "header": False}, "--header"), ({"reader": "files", "encoding": "zip"}, "--encoding")],
)
def test_a_misplaced_or_unknown_option_is_refused(values, message):
    with pytest.raises(ShoalError, match=message):
        Source.parse(values)


def tables(alphabet):
    cells = st.text(alphabet | st.sampled_from(',;|\t"\n '), max_size=20).filter(str.strip)
    return st.lists(st.tuples(cells, cells), min_size=1, max_size=6).map(
        lambda rows: [["id", "text", "note"], *([f"{n:03}", *row] for n, row in enumerate(rows))]
    )


def assert_round_trip(path, rows):
    table = load(path, id="id", text="text")
    columns = zip(table["id"], table["text"], table["extra"], strict=True)
    assert [[key, text, dict(extra)["note"]] for key, text, extra in columns] == rows[1:]


ANY_LETTER = st.characters(exclude_categories=["Cs", "Cc", "Cn"], exclude_characters="\ufeff")
reusing_the_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


@reusing_the_folder
@given(
    tables(ANY_LETTER),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_delimited_table_survives_a_round_trip(write, rows, delimiter, encoding, quoting):
    assert_round_trip(write("a.csv", as_csv(rows, delimiter=delimiter, quoting=quoting).encode(encoding)), rows)


@reusing_the_folder
@given(tables(ANY_LETTER), st.sampled_from(["json", "jsonl", "parquet"]), st.booleans())
def test_any_records_survive_a_round_trip(write, rows, suffix, packed):
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    content = {"json": json.dumps, "jsonl": as_lines, "parquet": as_parquet}[suffix](records)
    assert_round_trip(
        write("a.zip", as_zip({f"a.{suffix}": content})) if packed else write(f"a.{suffix}", content), rows
    )


@reusing_the_folder
@given(st.sampled_from(sorted(SAVED)), st.integers(0, 10_000), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(write, name, place, damage):
    content = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    place %= len(content)
    with suppress(ShoalError):
        load(write(name, content[:place] + damage + content[place + len(damage) :]))


@pytest.mark.parametrize(
    ("name", "count", "column"),
    [("com.spotify.music_1250_review_level.xlsx", 1250, "Content"), ("test1326itemPOLARITY.csv", 1326, "column 3")],
)
def test_real_exports_need_no_options(mirror, notes, name, count, column):
    assert len(load(mirror / "exports" / name, notes=notes)["text"]) == count
    assert notes.text_columns == [column]


def test_a_real_survey_needs_its_question_chosen(mirror, notes):
    path = mirror / "exports" / "20160115235816-SurveyExport.csv"
    with pytest.raises(ShoalError, match="--text 5"):
        load(path)
    table = load(path, notes=notes, text="5", time="submitted")
    assert (len(table["text"]), len(notes.columns), table["time"].count(None)) == (1706, 36, 0)


@pytest.mark.parametrize("other", ["\t", ";", "|"])
def test_texts_that_all_hold_another_delimiter_do_not_overrule_the_header(other, write, read):
    texts = [f"The parcel came {days} days late{other}{other}" for days in range(12)]
    texts[5] = f"Cut the price{other} we are told{other}"
    rows = [[f"90{number}", "2025-01-03 00:28:21", text] for number, text in enumerate(texts)]
    found = read("files", write("feed.csv", as_csv([["id", "time", "text"], *rows])))
    assert [text for _, text, _ in found] == texts
