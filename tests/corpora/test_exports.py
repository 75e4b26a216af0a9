"""Files as other tools export them. Those in tests/exports, and the samples here, are made up and model-written."""

import csv
import io
import json
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shoal.corpora.files import chunk, parquet
from shoal.corpora.files.columns import find_extra_columns
from shoal.corpora.files.dates import parse_date
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.errors import ShoalError
from shoal.project.inputs import list_files

EXPORTS = Path(__file__).parents[1] / "exports"
FIRST = "The app stops responding after a minute"
TEXTS = ["My card is very late", "The app is too slow", "Nobody answers my calls"]
quick = settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
WORDS = st.lists(st.sampled_from(["card", "late", "où", "почему", "it's", "slow"]), min_size=3, max_size=6).map(
    " ".join
)


def load(*paths, notes=None, **options):
    batches = read_corpus(Source.parse({"reader": "files", **options}), paths, notes or Notes())
    return pa.Table.from_batches(batches).to_pydict()


def cells(table, column):
    return [dict(extra)[column] for extra in table["extra"]]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def save_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("text", ["Q2", "What should we do better?", "do better", 5, None])
def test_qualtrics_columns_go_by_their_question_or_its_id(notes, text):
    table = load(EXPORTS / "qualtrics-three-header-rows.csv", notes=notes, text=text, time="StartDate")
    assert (len(table["text"]), table["text"][0], table["time"][0]) == (40, FIRST, datetime(2024, 3, 1, 9, 5))
    (score,) = find_extra_columns(["Q1"], vars(notes))
    assert score == "How likely are you to recommend us, from 0 to 10?"
    assert {int(cell) for cell in cells(table, score)} <= set(range(11))


ANSWERS = [[f"2024-03-0{n} 09:05:00", str(n), text] for n, text in enumerate(TEXTS, start=1)]
SURVEYS = {
    "two rows": [["StartDate", "Q1", "Q2"], ["Start Date", "Score", "Why?"], *ANSWERS],
    "legacy": [
        ["V8", "Q1", "Q2"],
        ["StartDate", "Score", "Why?"],
        ["{'ImportId': 'startDate'}", "{'ImportId': 'QID1'}", "{'ImportId': 'QID2-TEXT'}"],
        *ANSWERS,
    ],
    "questions only": [["Q1", "Q2"], ["How likely are you to return?", "Why?"], *(row[1:] for row in ANSWERS)],
    "monkey": [["Start Date", "Score", "Why?"], ["", "Response", "Open-Ended Response"], *ANSWERS],
    "edited": [
        ["StartDate", "Q1", "Q2", "Checked"],
        [],
        ["Start Date", "Score", "Why?", "no"],
        ["", "", "", ""],
        ['{"ImportId":"startDate"}', '{"ImportId":"QID1"}', '{"ImportId":"QID2_TEXT"}', "no"],
        *([*row, "no"] for row in ANSWERS),
    ],
    "titled": [["Spring survey"], [], ["StartDate", "Q1", "Q2"], ["Start Date", "Score", "Why?"], *ANSWERS],
}


@pytest.mark.parametrize("text", [None, "Why?"])
@pytest.mark.parametrize("name", SURVEYS)
def test_no_row_of_a_surveys_header_is_a_text(write, tmp_path, name, text):
    rows = SURVEYS[name]
    tabs = write("a.tsv", as_csv(rows, delimiter="\t").encode("utf-16"))
    for path in (write("a.csv", as_csv(rows)), tabs, save_workbook(tmp_path / "a.xlsx", rows)):
        assert load(path, text=text)["text"] == TEXTS


def test_a_question_names_all_the_columns_of_its_options(write, notes):
    rows = [
        ["Respondent ID", "Collector ID", "How did you reach us?", "", "Name two faults", ""],
        ["", "", "Phone", "Other (please specify)", "1", "2"],
        ["1141", "25", "Phone", "", TEXTS[0], TEXTS[1]],
        ["1142", "25", "", "by post", TEXTS[2], ""],
    ]
    path = write("a.csv", as_csv(rows))
    assert load(path, notes=notes, text="two faults")["text"] == TEXTS
    assert "How did you reach us? - Phone" in notes.columns
    assert load(path, text="please specify")["text"] == load(path, text="column 4")["text"] == ["", "by post"]


@pytest.mark.parametrize(
    "first", [["n/a", "What a waste"], ["", "What a waste"], ["not sure", "Why is it so slow?"], ["Q1", "Too slow"]]
)
def test_an_odd_first_answer_is_not_taken_for_a_header(write, first):
    path = write("a.csv", as_csv([["Q1", "Q2"], first, *(row[1:] for row in ANSWERS)]))
    assert load(path, text="Q2")["text"] == [first[1], *TEXTS]


@quick
@given(st.lists(st.tuples(st.integers(0, 10) | st.just(""), WORDS), min_size=1, max_size=5), st.integers(1, 3))
def test_a_survey_keeps_every_answer_under_a_header_of_any_height(write, answers, height):
    header = [["ResponseId", "Q1", "Q2"], ["Response ID", "Score", "Why?"], ['{"ImportId":"QID"}'] * 3][:height]
    path = write("a.csv", as_csv([*header, *([f"R_{n}", *row] for n, row in enumerate(answers))]))
    assert load(path, text="Q2")["text"] == [text for _, text in answers]


def test_every_column_of_a_repeated_name_counts(notes):
    path = EXPORTS / "jira-repeated-columns.csv"
    assert len(load(path, notes=notes, text="Summary", where="Labels=urgent")["text"]) == 31
    assert find_extra_columns(["labels"], vars(notes)) == ["Labels", "Labels (2)"]
    for text in ("Comment", "comm", ["Comment", "Comment (2)"]):
        assert len(load(path, text=text)["text"]) == 80


@pytest.mark.parametrize(("text", "count"), [("Comment", 80), (8, 40), (9, 40), ("Comment (1)", 40)])
def test_the_text_columns_that_are_noted_mean_the_same_texts_later(notes, text, count):
    texts = load(path := EXPORTS / "jira-repeated-columns.csv", notes=notes, text=text)["text"]
    assert len(texts) == count
    assert load(path, text=notes.text_columns)["text"] == texts


def test_a_name_may_repeat_more_often_in_a_later_export(write):
    first = write("1.csv", "Key,Comment,Tag,Tag\nA-1,late,,\nA-2,odd,,x\n")
    second = write("2.csv", "Key,Comment,Comment,Comment (2023),Tag\nA-3,slow,lost,old,\n")
    assert load(first, second, text="Comment", where="Tag=")["text"] == ["late", "slow", "lost"]


def test_every_sheet_that_is_named_is_read_once():
    path = EXPORTS / "one-sheet-per-month.xlsx"
    both = load(path, sheet=["Jan", "Feb", 1])["text"]
    assert len(both) == 45
    assert both == load(path, sheet="Jan")["text"] + load(path, sheet="Feb")["text"]


def test_linked_folders_are_read_once_and_as_a_refresh_lists_them(write, tmp_path):
    root = write("in/march/a.txt", "late").parents[1]
    outside = write("outside/b.txt", "slow").parent
    write("beside.txt", "never")
    for link, target in {
        "in/latest": root / "march",
        "in/more": outside,
        "outside/back": root,
        "in/up": tmp_path,
    }.items():
        (tmp_path / link).symlink_to(target)
    assert load(root)["text"] == ["late", "slow"]
    assert list(list_files(root)) == [Path("march/a.txt"), Path("more/b.txt")]


@pytest.mark.parametrize("delimiter", [None, "|"])
@pytest.mark.parametrize("name", ["NBChealth.txt", "bbchealth.txt", "cnnhealth.txt"])
def test_real_feeds_read_as_they_are(mirror, name, delimiter):
    path = mirror / "health-news" / name
    lines = path.read_bytes().decode("cp1252" if name.startswith("NBC") else "utf-8").removesuffix("\r\n").split("\r\n")
    table = load(path, text=3, time=2, delimiter=delimiter)
    assert table["text"] == [line.split("|", 2)[2] for line in lines]
    assert table["time"].count(None) == 0


STRAY = ['"Flu is back, they say', 'this winter is called "mild"', "Cases rise | more at ten\t\t", *TEXTS]


@pytest.mark.parametrize(("delimiter", "option"), [("|", None), ("|", "|"), ("~", "~"), (";", ";"), ("\t", "tab")])
@pytest.mark.parametrize("texts", [STRAY, [STRAY[0], TEXTS[0], 'a screen of 15"', TEXTS[1]], [STRAY[0], *TEXTS]])
def test_a_feed_keeps_its_stray_quotes_and_delimiters(write, texts, delimiter, option):
    texts = [text.replace("\t", "").replace("|", delimiter) for text in texts]
    lines = (delimiter.join([str(n), "Thu Apr 09 01:31:50 +0000 2015", text]) + "\n" for n, text in enumerate(texts))
    table = load(write("feed.txt", "".join(lines)), text=3, time=2, delimiter=option)
    assert (table["text"], set(table["time"])) == (texts, {datetime(2015, 4, 9, 1, 31, 50)})


@quick
@given(
    st.lists(
        st.tuples(st.sampled_from(["", '"', "'"]), WORDS, st.sampled_from(["", "|", '|"', "\t"]), WORDS), max_size=5
    )
)
def test_any_unquoted_feed_survives_a_round_trip(write, parts):
    texts = ['"Flu" is back again', *map(" ".join, parts)]
    path = write("a.txt", "".join(f"{n}|2024-03-01|{text}\n" for n, text in enumerate(texts)))
    assert load(path, text=3, delimiter="|")["text"] == texts


def test_a_spare_delimiter_is_an_error_where_two_columns_could_hold_it(write):
    path = write("a.csv", f"id|title|body\n1|{TEXTS[0]}|{TEXTS[1]}\n2|{TEXTS[1]}|{TEXTS[2]}\n3|a|b|c\n")
    with pytest.raises(ShoalError, match="line 4: 4 fields"):
        load(path, text="body", delimiter="|")


def test_a_project_that_took_a_feeds_whole_lines_still_gets_them(write):
    lines = [f"{n}|{text}" for n, text in enumerate(TEXTS)]
    path = write("a.txt", "\n".join(lines))
    assert (load(path)["text"], load(path, text="column 1")["text"]) == (TEXTS, lines)


def test_prose_with_bars_stays_whole(write):
    lines = [f"{text} | Daily News" for text in TEXTS]
    assert load(write("a.txt", "\n".join(lines)))["text"] == lines


@pytest.mark.parametrize("delimiter", ["", "||", '"'])
def test_a_delimiter_is_one_character(delimiter):
    with pytest.raises(ShoalError, match="--delimiter takes one character"):
        Source.parse({"reader": "files", "delimiter": delimiter})


def test_whatsapp_gives_messages_with_their_time_and_author():
    table = load(path := EXPORTS / "whatsapp-android.txt")
    assert table["text"] == [line.split(": ", 1)[1] for line in path.read_text().splitlines()]
    assert (table["time"][0], cells(table, "author")[0]) == (datetime(2024, 3, 1, 9, 5), "Cy Dunn")
    assert load(path, text="column 1")["text"] == table["text"]  # As a project that read it by lines has it.


STAMPS = [
    "3/25/24, 2:30\u202fPM - ", "25/03/2024, 14:30 - ", "25.03.24, 14:30 - ", "25/3/24, 2:30 p.\xa0m. - ",
    "25/03/2024 à 14:30 - ", "25-03-2024 14:30 - ", "2024-03-25 14:30 - ", "25/03/24 14.30 - ",
    "25.3.2024 klo 14.30 - ", "2024/3/25 下午2:30 - ", "2024. 3. 25. 오후 2:30 - ", "25.03.24, 2:30 nachm. - ",
    "٢٥\u200f/٣\u200f/٢٠٢٤، ٢:٣٠ م - ", "[25/03/2024, 14:30:00] ", "[3/25/24, 2:30:00\u202fPM] ",
    "\u200e[25.03.24, 14:30:00] ", "[25/03/2024 14.30.00] ",
]  # fmt: skip


@pytest.mark.parametrize("stamp", STAMPS)
def test_whatsapp_is_read_in_any_locale(write, notes, stamp):
    entries = [
        "Messages and calls are end-to-end encrypted.",
        "Support: \u200eBo added you",
        'Bo changed the group name from "a: b" to "c"',
        "Ann Lee: Two things: it is late\n\nand it is slow",
        "Bo: <Medien ausgeschlossen>",
        "Bo: \u200eimage omitted",
        "Bo: This message was deleted",
        "\u202a+44 7700 900123\u202c: IMG-20240325-WA0001.jpg (file attached)\nLook at this",
        "~\u202fCy: Thanks <This message was edited>",
        "Bo: See example.com \u200e<This message was edited>",
    ]
    table = load(write("_chat.txt", "".join(f"{stamp}{entry}\r\n" for entry in entries)), notes=notes)
    assert table["text"] == ["Two things: it is late\n\nand it is slow", "Look at this", "Thanks", "See example.com"]
    assert cells(table, "author") == ["Ann Lee", "+44 7700 900123", "Cy", "Bo"]
    assert (set(table["time"]), notes.skipped.total()) == ({datetime(2024, 3, 25, 14, 30)}, 6)


@quick
@given(
    st.lists(
        st.tuples(st.sampled_from(["Ann", 'Bo "B" Ray', "李"]), st.lists(WORDS, min_size=1, max_size=3)),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(STAMPS),
    st.sampled_from(["\n", ": ", " - ", "\n\n1. "]),
)
def test_any_chat_survives_a_round_trip(write, messages, stamp, joint):
    table = load(write("a.txt", "".join(f"{stamp}{who}: {joint.join(parts)}\n" for who, parts in messages)))
    assert list(zip(cells(table, "author"), table["text"], strict=True)) == [
        (who, joint.join(parts)) for who, parts in messages
    ]


def test_a_title_above_a_chat_is_counted_and_not_read(write, notes):
    path = write("a.txt", "Our chat\n\n" + "".join(f"25/03/2024, 14:30\xa0-\xa0Ann:\xa0{text}\n" for text in TEXTS))
    assert (load(path, notes=notes)["text"], notes.skipped) == (TEXTS, {"above the first message": 1})


def test_a_short_chat_is_dated_only_as_far_as_its_order_shows(write, notes):
    day = write("a.txt", "03/04/2024, 09:05 - Ann: late\n")
    assert load(day, notes=notes)["time"] == [None]
    assert "--date-order" in notes.remarks[0]
    assert load(day, date_order="month-first")["time"] == [datetime(2024, 3, 4, 9, 5)]
    days = write("b.txt", "03/04/2024, 09:05 - Ann: late\n04/04/2024, 09:05 - Bo: sorry\n")
    assert load(days)["time"][0] == datetime(2024, 4, 3, 9, 5)


@pytest.mark.parametrize("options", [{}, {"text": "text", "time": "ts"}])
def test_slack_gives_messages_with_their_time_and_author(tmp_path, options):
    with zipfile.ZipFile(EXPORTS / "slack-export.zip") as archive:
        archive.extractall(tmp_path)
    for path in (EXPORTS / "slack-export.zip", tmp_path):
        table = load(path, **options)
        assert (len(table["text"]), table["time"][0]) == (40, datetime(2024, 3, 1, 9, 5))
        assert (cells(table, "author")[0], set(cells(table, "channel"))) == ("ann", {"support"})


def test_slacks_notices_and_lists_are_not_messages(write, notes, tmp_path):
    message = {"type": "message", "ts": "1709283900.000200"}
    day = [
        message | {"subtype": "channel_join", "user": "U1", "text": "<@U1> has joined the channel"},
        message | {"user": "U1", "text": "late", "blocks": [{"type": "rich_text"}]},
        message | {"user": "U9", "text": "slow", "user_profile": {"real_name": "Guest"}},
        message | {"subtype": "bot_message", "username": "pager", "text": "down"},
    ]
    write("Acme/help/2024-03-01.json", json.dumps(day, indent=4))
    write("Acme/users.json", json.dumps([{"id": "U1", "name": "ann", "profile": {"real_name": "Ann Lee"}}]))
    for name in ("channels", "integration_logs", "canvases", "help/canvas_in_the_conversation"):
        write(f"Acme/{name}.json", '[{"text": "not a message"}]')
    table = load(tmp_path, notes=notes)
    assert (table["text"], cells(table, "author")) == (["late", "slow", "down"], ["Ann Lee", "Guest", "pager"])
    assert notes.skipped.total() == 1


def test_a_twitter_archive_gives_its_tweets(write, tmp_path):
    write("data/tweets.js", (EXPORTS / "twitter-archive-tweets.js").read_bytes())
    for name in ("data/manifest.js", "data/like.js", "data/README.txt", "assets/js/LICENSE.txt"):
        write(name, "not a tweet")
    for path in (EXPORTS / "twitter-archive-tweets.js", tmp_path):
        table = load(path)
        assert (len(table["text"]), table["text"][0]) == (40, f"@shop {FIRST}")
        assert table["time"][0] == datetime(2024, 3, 1, 9, 5)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ('<?xml version="1.0"?>\n<rows><row>late</row></rows>', "XML"),
        ("<tickets>\n  <ticket>late</ticket>\n</tickets>", "XML"),
        ("<!DOCTYPE html>\n<html>\n<body><p>late</p>", "HTML"),
        ("-- MySQL dump 10.13\n\nCREATE TABLE `t` (\n  a text\n);", "SQL"),
        ("INSERT INTO t (a) VALUES ('late');\n", "SQL"),
        ("PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\nCREATE TABLE t(a text);\n", "SQL"),
        ('const rows = [\n  {text: "late"},\n];', "JavaScript"),
        ('window.YTD.like.part0 = [\n  {"like": {}}\n]', "JavaScript"),
        ("From ann@example.com Fri Mar  1 09:05:00 2024\nSubject: late\n\nHello", "mailbox"),
        ("From: ann@example.com\nSubject: late\nMIME-Version: 1.0\n\nHello", "e-mail"),
        ("BEGIN:VCARD\nFN:Ann Lee\nEND:VCARD\n", "address book"),
        ("- id: 1\n  text: late\n", "YAML"),
        ("{'id': 1, 'text': 'late'}\n", "Python"),
        ("{\\rtf1\\ansi late}", "RTF"),
        ("1\n00:00:01,000 --> 00:00:02,000\nlate\n", "subtitles"),
    ],
)
def test_data_in_another_format_is_refused_unless_lines_are_asked_for(write, content, kind):
    with pytest.raises(ShoalError, match=f"a.txt is .*{kind}.*--delimiter none"):
        load(write("a.txt", content))
    assert load(write("a.txt", content), delimiter="none")["text"] == list(filter(None, content.split("\n")))


@pytest.mark.parametrize(
    "line",
    [
        "INSERT INTO with a SELECT is slow", "CREATE TABLE fails (why?)", "<user> thanks a lot", "From me to you",
        "<p>It is late</p>", "<div><p>It is late</p></div>", "<html><body>It is late</body></html>",
        "- note: it is late", "let x = 5 is an error", "25/03/2024 14:30 - the pump failed", "Subject: it is late",
    ],
)  # fmt: skip
def test_texts_that_resemble_a_format_are_still_texts(write, line):
    assert load(write("a.txt", f"{line}\n" * 3))["text"] == [line] * 3


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("google-forms-eet-timestamps.csv", datetime(2024, 3, 1, 7, 5)),
        ("nextcloud-forms-german-dates.csv", datetime(2024, 3, 1, 8, 5)),
        ("german-weekday-dates.csv", datetime(2024, 3, 1)),
    ],
)
def test_the_dates_of_forms_are_all_read(name, first):
    times = load(EXPORTS / name, time=1)["time"]
    assert (len(times), times[0], times.count(None)) == (12, first, 0)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024/07/05 5:30:00 PM EEST", "2024/07/05 8:00:00 PM IST", "2024/07/05 10:30:00 a. m. GMT-4",
        "7/5/2024 10:30 AM ET", "Freitag, 5. Juli 2024 um 16:30:00 Mitteleuropäische Sommerzeit",
        "Fr., 07/05/2024 16:30 Uhr MESZ", "Friday, July 5, 2024 at 7:30:00 AM Pacific Daylight Time",
        "Fri Jul 05 16:30:00 CEST 2024", "Fri Jul 05 2024 16:30:00 GMT+0200 (Central European Summer Time)",
        "2024-07-05 16:30:00 Europe/Berlin",
        "vendredi 5 juillet 2024 à 16:30:00 heure d’été d’Europe centrale",
        "vendredi 5 juillet 2024 à 14h30",
        "viernes, 5 de julio de 2024, 16:30:00 (hora de verano de Europa central)",
        "venerdì 5 luglio 2024 alle ore 14:30",
        "sexta-feira, 5 de julho de 2024 às 11:30:00 Horário Padrão de Brasília",
        "vrijdag 5 juli 2024 om 14:30", "пятница, 5 июля 2024 г., 14:30", "piątek, 5 lipca 2024 14:30",
        "5 Temmuz 2024 Cuma 14:30", "2024年7月5日金曜日 23:30:00 日本標準時",
        "2024年7月5日星期五 中国标准时间 22:30:00",
        "2024년 7월 5일 금요일 오후 2:30", "fredag den 5. juli 2024 kl. 14.30", "2024. július 5., péntek 14:30",
        "14:30, 07/05/2024", "2024-07-05 14:30:00 UTC", "2024-07-05 16:30:00 +0200 CEST",
        "Fri 5 Jul 2024 14:30:00 +0000 (UTC)",
    ],
)  # fmt: skip
def test_zones_weekdays_and_other_languages_are_read(spelling):
    assert parse_date(spelling, "month-first") == datetime(2024, 7, 5, 14, 30)


@pytest.mark.parametrize("spelling", ["2024.03", "2024,03", "202403", "03.2024", "2024-03", "2024/03", "2024年3月"])
def test_a_month_is_not_taken_for_its_year(spelling):
    assert parse_date(spelling, None) == datetime(2024, 3, 1)


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%a %d/%m/%Y %H:%M", "%Y/%m/%d %I:%M %p", "%A, %d %B %Y %H:%M", "%d.%m.%y %H:%M"]),
    st.sampled_from([("", 0), (" EET", 2), (" Japan Standard Time", 9), (" -0500", -5)]),
)
def test_any_time_survives_a_round_trip(moment, layout, zone):
    expected = moment.replace(second=0, microsecond=0) - timedelta(hours=zone[1])
    assert parse_date(moment.strftime(layout) + zone[0], "day-first") == expected


def test_dates_that_contradict_the_given_order_are_counted(write, notes):
    path = write("a.csv", "text,when\na,03/04/2024\nb,04/25/2024\nc,26/04/2024\nd,04/25/2024\n")
    times = load(path, notes=notes, text="text", time="when", date_order="day-first")["time"]
    assert times == [datetime(2024, 4, day) for day in (3, 25, 26, 25)]
    assert 'line 3: "04/25/2024" cannot be day-first' in notes.remarks[0]
    assert "round: 2." in notes.remarks[0]


def test_a_stray_cell_stops_only_the_reading_of_its_own_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = TEXTS[0]
    book.create_sheet("Stray").cell(1_000_000, 99, "x")
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(ShoalError, match='"Stray" reaches column CU and row 1,000,000'):
        load(path, sheet="Stray")
    assert load(path, sheet=1)["text"] == TEXTS[:1]


def save_copies(path, text, rows):
    column = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])
    pq.write_table(pa.table({"text": column}), path, store_schema=False)
    return path


@pytest.mark.parametrize(
    ("characters", "rows", "message"), [(500_000, 20_000, "row 1: .*500,000 characters"), (90_000, 300_000, "20 GiB")]
)
def test_a_tiny_parquet_file_of_huge_texts_is_refused_for_what_it_is(tmp_path, characters, rows, message):
    with pytest.raises(ShoalError, match=message):
        load(save_copies(tmp_path / "a.parquet", "x" * characters, rows))


def test_long_texts_come_in_smaller_batches(write, tmp_path, monkeypatch):
    for module in (chunk, parquet):
        monkeypatch.setattr(module, "CHUNK_SIZE", 1000)
    text = "late " * 20
    lines = write("a.jsonl", f'{{"text": "{text}"}}\n' * 50)
    for path in (save_copies(tmp_path / "a.parquet", text, 50), write("a.txt", f"{text}\n" * 50), lines):
        sizes = [len(batch) for batch in read_corpus(Source(reader="files"), [path], Notes())]
        assert (sum(sizes), max(sizes)) == (50, 10)


def test_an_empty_time_column_is_reported(write, notes):
    file = write("a.csv", "Created,Comment\n,The app is slow\n,My parcel is late\n")
    assert load(file, notes=notes, text=["Comment"], time="Created")["time"] == [None, None]
    assert notes.remarks == ['The column "Created" holds no dates, so no text has a time.']
