from collections import Counter

import pandas as pd
import pyarrow as pa
import pytest

from shoal.coding.codebook import Code, Codebook, codebook_in_use
from shoal.coding.codebook_file import read_codebook, write_codebook
from shoal.coding.people import CodedColumns
from shoal.errors import ShoalError

CODES = (
    Code("Café", "Food, drink", "Site", ("Cold tea", "No cake"), ("coffee*", "hot drink")),
    Code("007"),
    Code("no"),
)
TABLE = pd.DataFrame(
    [["Café", "Food, drink", "Site", "Cold tea; No cake", "coffee*, hot drink"], ["007", *[""] * 4], ["no", *[""] * 4]],
    columns=["Name", "Description", "Theme", "Examples", "Keywords"],
)
YAML = """
- {name: Café, description: "Food, drink", theme: Site, examples: [Cold tea, No cake], keywords: [coffee*, hot drink]}
- 007
- no
"""
SAVES = {
    "plain.csv": lambda path: TABLE.to_csv(path, index=False),
    "excel.csv": lambda path: TABLE.to_csv(path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
    "unicode.txt": lambda path: TABLE.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "book.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "book.yaml": lambda path: path.write_text(YAML, encoding="utf-8"),
}


@pytest.mark.parametrize("file", SAVES)
def test_every_format_gives_the_same_codes(file, tmp_path):
    SAVES[file](tmp_path / file)
    assert read_codebook(tmp_path / file).codes == CODES


@pytest.mark.parametrize("file", ["first.csv", "first.yaml"])
def test_a_written_codebook_reads_back_and_holds_no_formula(file, tmp_path):
    entry = {"name": "=1+1", "description": "a: b", "theme": "", "examples": ["-x; y", "z"], "keywords": []}
    write_codebook([entry], tmp_path / file)
    assert read_codebook(tmp_path / file).codes == (Code("=1+1", "a: b", "", ("-x; y", "z")),)
    assert "\n=" not in (tmp_path / file).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.csv", "name,theme\nLate delivery,A\nlate_Delivery,A\n", r"line 3: .* also the name at .*line 2"),
        ("a.csv", "name,theme\nLate,A\n,B\n", "line 3: this code has no name"),
        ("a.csv", "topic,theme\nLate,A\n", 'no column "name"'),
        ("a.csv", "name,theme\n", "no codes"),
        ("a.yaml", "- name: Late\n  exmaples: [a]\n", 'code 1: .* Did you mean "examples"'),
        ("a.yaml", "- Late; lost\n", 'no ";"'),
        ("a.yaml", "- {name: Late, keywords: ['*']}\n", "a keyword needs a word"),
        ("a.csv", "name,only keywords\nLate,yes\n", "only for a code that has keywords"),
        ("a.yaml", "- [a\n", "line 2"),
        ("a.yaml", "format: 2\ncodes: [Late]\n", "format"),
    ],
)
def test_a_mistake_names_its_place(file, content, message, tmp_path):
    (tmp_path / file).write_text(content)
    with pytest.raises(ShoalError, match=message):
        read_codebook(tmp_path / file)


def people(columns, *names, question=None, ids="abcd"):
    rows = [list(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    extra, codebook = (
        pa.array(rows, pa.map_(pa.string(), pa.string())),
        Codebook((Code("Late", formerly=("7",)), Code("Rude"))),
    )
    questions = {name: [name] for name in columns.get("text_column", ())}
    reader = CodedColumns.among(list(columns), codebook, names, extra, questions, question)
    return {row: coded.codes for row, coded in reader.read(extra, pa.array(list(ids))).items()}


@pytest.mark.parametrize(
    ("questions", "heading", "row"),
    [
        (["Q1", "Q10"], "Q10_code", 1),
        (["Q1", "Q10"], "q1 Code 2", 0),
        (["What was the best thing?", "What was the worst thing?"], "Worst thing codes", 1),
        (["Q1", "Q2"], "Code1", None),
        (["Best thing", "Worst thing"], "Thing codes", None),
    ],
)
def test_a_column_of_codes_is_for_the_question_that_its_heading_names(questions, heading, row):
    columns = {heading: ["Late", "Late"], "text_column": questions}
    if row is None:
        with pytest.raises(ShoalError, match=f'id a has several texts.*"codes.question={questions[0]}"'):
            people(columns, heading, ids="aa")
        assert people(columns, heading, ids="ab") == {0: [0], 1: [0]}
    assert people(columns, heading, question=questions[0], ids="aa") == {row or 0: [0]}


def test_people_code_by_names_or_by_columns_of_ones():
    given = {0: [0, 1], 2: [], 3: [0]}
    assert people({"Codes": ["rude; LATE;", " ", "none", "7"]}, "Codes") == given
    assert people({"late": ["1", "", "0", "1.0"], "Rude": ["x", "", "0", ""]}) == given
    assert people({"Code1": ["Late", "none", "", ""], "Code2": ["Rude", "", "Rude", ""]}, "Code1", "Code2") == {
        0: [0, 1],
        1: [],
        2: [1],
    }
    assert people({"Late": ["Monday", "Friday", "", "1"]}) == {}
    with pytest.raises(ShoalError, match='id c, column "Late": "2" is neither'):
        people({"Late": ["1", "0", "2", "1"]})
    with pytest.raises(ShoalError, match=r'id a, .* Separate codes with ";"'):
        people({"Codes": ["Late, Rude", "", "", ""]}, "Codes")


def test_without_a_codebook_spellings_merge_and_a_likely_slip_is_pointed_out():
    codebook, (doubt,) = codebook_in_use(Counter({"Billing": 9, " billing": 2, "Biling": 1, "none": 4}), "")
    assert codebook.names == ["Biling", "Billing"]
    assert '"Biling"' in doubt


def test_a_minus_sign_or_a_hyphen_between_numbers_makes_another_code():
    codebook = codebook_in_use(Counter(["-1", "1", "1-11", "11-1", "Covid-19", "covid 19", "-"]), "Codes")[0]
    assert codebook.names == ["-1", "1", "1-11", "11-1", "Covid-19"]


def test_a_lone_column_with_a_codes_name_is_not_taken_for_peoples_coding():
    extra = pa.array([[("Refund", "yes")], [("Refund", "no")]], pa.map_(pa.string(), pa.string()))
    reader = CodedColumns.among(["Refund"], Codebook(tuple(map(Code, ["Refund", "Late", "Rude"]))), [], extra, {}, None)
    assert reader.read(extra, pa.array(["a", "b"])) == {}
    assert "Left out: Refund" in reader.remarks[0]
