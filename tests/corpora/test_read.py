import json
import tracemalloc
import zipfile

import pyarrow as pa
import pytest

from shoal.corpora.public.readers import read_dump
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.errors import ShoalError

HEADLINE = '{"Id": "007", "clusterNo": 3, "textCleaned": "otter opens bakery"}'
EVENTS = [
    {"docid": 1, "topic": 0, "text": "Kites over the bay", "tokens": ["kite", "bay"], "tokenids": [0, 1]},
    {"docid": 2, "topic": None, "text": "cut emoji \ud83d", "tokens": [], "tokenids": []},
]
CRISIS_HEADER = "Tweet ID, Tweet Text, Information Source, Information Type, Informativeness\n"


@pytest.mark.parametrize("reader", ["googlenews", "trec"])
def test_json_lines_may_have_a_bom_crlf_and_blank_lines(reader, read, write, notes):
    path = write("texts", f"\ufeff{HEADLINE}\r\n\r\n{HEADLINE}")
    assert read(reader, path) == [("007", "otter opens bakery", "3")] * 2
    assert notes.skipped == {"blank line": 1}


@pytest.mark.parametrize(
    "content", ["\n".join(map(json.dumps, EVENTS)), json.dumps(EVENTS), json.dumps(EVENTS, indent=2)]
)
def test_event_is_json_lines_or_one_array(content, read, write, notes):
    rows = read("event", write("Event_docarr.txt", content).parent)
    assert rows == [("1", "Kites over the bay", "0"), ("2", "cut emoji \ufffd", None)]
    assert notes.remarks == ["The paper's event has 26,619 texts and 69 labels; this copy has 2 and 1."]


def test_event_with_the_published_counts_gets_no_remark(read, write, notes):
    records = [{"docid": i, "topic": i % 69, "text": "kite"} for i in range(26_619)]
    read("event", write("Event_docarr.txt", json.dumps(records)))
    assert notes.remarks == []


def trec_tweets(*topics):
    """Each topic is its tweets' relevances."""
    tweets = [(topic, relevance) for topic, relevances in enumerate(topics) for relevance in relevances]
    records = ({"tweetId": i, "clusterNo": t, "text": f"kite {t}", "relevance": r} for i, (t, r) in enumerate(tweets))
    return "\n".join(map(json.dumps, records))


def test_the_trec_subset_drops_a_relevance_above_1_and_then_the_small_topics(read, write, notes):
    rows = read("trec_subset", write("TREC", trec_tweets([1] * 9 + ["1", 2], [1] * 9 + [2, "2"])).parent)
    assert rows == [(str(number), "kite 0", "0") for number in range(10)]
    assert notes.skipped == {"relevance above 1": 3, "its topic has fewer than 10 texts": 9}
    assert notes.remarks == ["The paper's trec_subset has 11,142 texts and 128 labels; this copy has 10 and 1."]


def test_the_trec_subset_with_the_published_counts_gets_no_remark(read, write, notes):
    assert len(read("trec_subset", write("TREC", trec_tweets(*[[1] * 87] * 127, [1] * 93, [1] * 9)))) == 11_142
    assert notes.remarks == []


def test_a_relevance_that_is_no_number_is_named(read, write):
    with pytest.raises(ShoalError, match='line 2: "relevance" must be a number, not "high"'):
        read("trec_subset", write("TREC", trec_tweets([1, "high"])))


def test_crisislex_keeps_related_tweets_under_their_file_name(read, write, notes):
    body = (
        '"1","Bridge shut,\nuse the ferry",Media,Advice,Related and informative\n'
        '"2","Nice soup",Not labeled,Not labeled,Not related\n'
        '"3","Stay dry",Outsiders,Sympathy,Related - but not informative\n'
    )
    write("README.md", "not a corpus file")
    rows = read("crisislex", write("2031_Elm_flood-tweets_labeled.csv", CRISIS_HEADER + body).parent)
    assert rows == [
        ("1", "Bridge shut,\nuse the ferry", "2031_Elm_flood"),
        ("3", "Stay dry", "2031_Elm_flood"),
    ]
    assert notes.skipped.total() == 1


def test_stackoverflow_pairs_lines_and_keeps_an_empty_title(read, write):
    write("title_StackOverflow.txt", "Sort a list\u2028twice\r\n\r\nUndo a merge\r\n\r\n")
    folder = write("label_StackOverflow.txt", "4\n5\n6").parent
    expected = [("1", "Sort a list\u2028twice", "4"), ("2", "", "5"), ("3", "Undo a merge", "6")]
    assert read("stackoverflow", folder) == expected


@pytest.mark.parametrize(("labels", "shorter"), [("1\n", "label"), ("1\n2\n3\n", "title")])
def test_stackoverflow_files_must_be_equally_long(labels, shorter, read, write):
    with pytest.raises(ShoalError, match=rf"{shorter}\.txt ends at line"):
        read("stackoverflow", write("title.txt", "a\nb\n"), write("label.txt", labels))


def test_drug_samples_are_cleaned_and_merged(read, write, notes):
    write(
        "a.csv",
        "\ufeffuniqueID,drugName,condition,review\r\n"
        '7,Zorbex,Hiccups,"""It&#039;s &quot;fine&quot;"""\r\n'
        '8,Zorbex,2</span> users found this comment helpful.,"""Tastes of chalk"""\r\n'
        '9,Zorbex,,"""No change"""\r\n',
    )
    path = write(
        "b.csv",
        "drugName,condition,review\n"
        'Generic,Hiccups,"""It&#039;s &quot;fine&quot;"""\n'
        'Quillon,Yawning,"""Tastes of chalk"""\n',
    )
    assert read("drugs", path.parent) == [
        ("7", 'It\'s "fine"', "Hiccups"),
        ("b:3", "Tastes of chalk", "Yawning"),
    ]
    assert list(notes.skipped.values()) == [1, 1, 1]


def test_all_drug_reviews_are_read_from_the_zip(read, tmp_path):
    header = "\tdrugName\tcondition\treview\trating\tdate\tusefulCount\n"
    with zipfile.ZipFile(tmp_path / "drugsCom_raw.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("train.tsv", header + '5\tZorbex\tHiccups\t"""Gone\r\nat last"""\t9.0\tMay 1, 2031\t2\n')
        archive.writestr("test.tsv", header + '0\tQuillon\tYawning\t"""So so"""\t5.0\tMay 2, 2031\t0\n')
    assert read("drugs_full", tmp_path) == [("0", "So so", "Yawning"), ("5", "Gone\r\nat last", "Hiccups")]


def test_a_dump_gives_the_questions_with_one_tag_in_either_spelling(read, write, notes):
    posts = """\ufeff<?xml version="1.0" encoding="utf-8"?><posts>
      <row Id="1" PostTypeId="1" Title="Is a &lt; b?" Tags="&lt;c++&gt;" />
      <row Id="2" PostTypeId="1" Title="Boxing" Tags="|c#|" />
      <row Id="3" PostTypeId="1" Title="Both" Tags="&lt;c&gt;&lt;go&gt;" />
      <row Id="4" PostTypeId="1" Title="Both again" Tags="|c|go|" />
      <row Id="5" PostTypeId="1" Title="Neither" />
      <row Id="6" PostTypeId="2" />
    </posts>"""
    rows = read("stackexchange_dump", write("Posts.xml", posts).parent)
    assert rows == [("1", "Is a < b?", "c++"), ("2", "Boxing", "c#")]
    assert notes.skipped == {"several tags": 2, "no tag": 1, "not a question": 1}


def test_a_dump_is_read_in_much_less_memory_than_its_size(write, notes):
    row = f'<row Id="1" PostTypeId="1" Title="Why?" Tags="|c|" Body="{"x" * 4000}" />\n'
    path = write("Posts.xml", f"<posts>{row * 4000}</posts>")
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_dump([path], notes)) == 4000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 5


def test_batches_are_bounded_and_come_before_the_file_is_finished(write, notes):
    files = [write("title", "a\n" * 65_537), write("label", b"1\n" * 65_536 + b"\xff")]
    batches = read_corpus(Source(reader="stackoverflow"), files, notes)
    batch = next(batches)
    assert (batch.num_rows, batch.schema.names) == (65_536, ["id", "text", "label", "time", "extra"])
    assert batch.schema.types == [*[pa.string()] * 3, pa.timestamp("s"), pa.map_(pa.string(), pa.string())]
    with pytest.raises(ShoalError, match="line 65537"):
        next(batches)


@pytest.mark.parametrize(
    ("reader", "name", "content", "message"),
    [
        ("trec", "Tweets", f"{HEADLINE}\n{HEADLINE[:30]}", "line 2: not valid JSON"),
        ("trec", "Tweets", '{"Id": 1, "clusterNo": 2}', 'line 1: there is no field "textCleaned"'),
        ("trec", "Tweets", f"{HEADLINE}\n3", "line 2: not a JSON object"),
        ("trec", "Tweets", HEADLINE.encode() + b"\ncaf\xe9", "line 2: not UTF-8"),
        ("trec", "Tweets", HEADLINE.encode("utf-16"), "line 1: not UTF-8"),
        ("trec", "Tweets", HEADLINE.encode("utf-16-le"), "line 1: not UTF-8"),
        ("event", "e.json", '\n[\n{"docid": 1,\n', "line 3: not valid JSON"),
        ("event", "e.json", '[{"docid": 1, "text": "a"}]', 'record 1: there is no field "topic"'),
        ("event", "e.json", '{"docid": 1, "topic": 1, "text": ["a"]}', 'line 1: "text" holds a list'),
        ("crisislex", "a.csv", CRISIS_HEADER + '"1","Bridge sh', "line 2: the record is malformed"),
        (
            "crisislex",
            "a.csv",
            CRISIS_HEADER + '"1","Bridge",Media',
            "line 2: 3 fields, but the header has 5",
        ),
        (
            "drugs",
            "a.csv",
            "condition,reviews\n",
            'line 1: there is no column "review". Did you mean "reviews"',
        ),
        ("drugs_full", "a.zip", b"PK\x03\x04", "not a whole zip archive"),
        ("stackoverflow", "title.txt", "a\n", 'starts with "label"'),
        ("stackexchange_dump", "Posts.xml", '<posts>\n<row Id="1" Po', "line 2: not valid XML"),
        ("stackexchange_dump", "Posts.xml", '<tags>\n<row Id="1" /></tags>', 'line 2: .* no "PostTypeId"'),
        ("trec", "Tweets", "", "found no texts"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(reader, name, content, message, read, write):
    path = write(name, content)
    with pytest.raises(ShoalError, match=message) as error:
        read(reader, path)
    assert str(path) in str(error.value)


def test_a_missing_file_and_an_empty_folder_are_errors(read, tmp_path):
    with pytest.raises(ShoalError, match="Tweets does not exist"):
        read("trec", tmp_path / "Tweets")
    with pytest.raises(ShoalError, match="Put Tweets or"):
        read("trec", tmp_path)


def test_a_source_that_names_its_files_needs_them_all(write, notes):
    source = Source(reader="trec", files={name: {"url": "http://127.0.0.1/x"} for name in ("one", "two")})
    with pytest.raises(ShoalError, match="two cannot be read"):
        list(read_corpus(source, [write("one", HEADLINE).parent], notes))
