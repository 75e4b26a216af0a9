"""Survey files and codebooks as they really come. Those in tests/exports are made up and model-written."""

import json
from collections import Counter
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

import shoal
from projects import CHEAP, shoal_
from shoal.coding.codebook_file import read_codebook
from shoal.corpora.files.options import split_answers
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.formats import as_text
from shoal.text.cleaning import Cleaner, learn_cleaner

EXPORTS = Path(__file__).parents[1] / "exports"
TEXTS = pd.read_csv(EXPORTS / "feedback.csv")["comment"].tolist()
CODES = ["Broken equipment", "Dirty changing rooms", "High price", "Full classes"]


def load(*paths, notes=None, **options):
    batches = read_corpus(Source.parse({"reader": "files", **options}), paths, notes or Notes())
    table = pa.Table.from_batches(batches).to_pandas()
    return pd.DataFrame(map(dict, table["extra"])).assign(id=table["id"], text=table["text"])


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("second-header.csv", {}, 60),
        ("second-header.csv", {"text": "improve"}, 60),
        ("report-footer.csv", {}, 60),
        ("nested-answers.json", {}, 40),
        ("nested-answers.json", {"text": "answers.text"}, 40),
        ("review-feed.json", {}, 16),
        ("survey-stats.sav", {"text": "q5"}, 60),
        ("workbook-layout.xlsx", {}, 60),
        ("html-table.xls", {}, 60),
    ],
)
def test_an_export_gives_its_texts_and_nothing_else(name, options, count):
    texts = load(EXPORTS / name, **options)["text"]
    assert (len(texts), set(texts) - set(TEXTS)) == (count, set())


def test_short_open_answers_are_taken_over_a_closed_question(write):
    table = pd.read_csv(EXPORTS / "short-answers.csv")
    assert load(EXPORTS / "short-answers.csv")["text"].tolist() == table.iloc[:, 2].tolist()
    with pytest.raises(shoal.ShoalError, match="Several columns"):
        load(write("a.csv", table.set_axis(["id", "q1", "q2"], axis=1).to_csv(index=False)))


def test_a_password_is_named():
    with pytest.raises(shoal.ShoalError, match="protected by a password"):
        load(EXPORTS / "password.xlsx")


def test_a_row_after_a_blank_one_is_no_footer_if_it_is_like_the_others(write):
    rows = "".join(f"{text.replace(',', '')},{'North' * (at % 2)}\n" for at, text in enumerate(TEXTS[:8]))
    assert len(load(write("a.csv", f"comment,site\n{rows}\nThe pool was far too cold,\n"))) == 9


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_labels_stand_for_numbers_and_missing_values_are_blank(tmp_path, ending):
    table = pd.DataFrame({"site": [1, 2, 1], "score": [0, 5, 99 if ending == "sav" else None], "q": TEXTS[:3]})
    getattr(pyreadstat, f"write_{ending}")(
        table,
        path := str(tmp_path / f"a.{ending}"),
        column_labels=["Site", "How likely?", "Why?"],
        variable_value_labels={"site": {1: "North", 2: "South"}, "score": {0: "Not at all"}},
        **({"missing_ranges": {"score": [99]}} if ending == "sav" else {}),
    )
    assert load(Path(path))[["text", "Site", "How likely?"]].to_numpy().T.tolist() == [
        TEXTS[:3],
        ["North", "South", "North"],
        ["0 - Not at all", "5", ""],
    ]


def test_other_things_that_are_called_xls_are_read(write):
    cells = "<Row><Cell><Data>{}</Data></Cell><Cell ss:Index='3'><Data>{}</Data></Cell></Row>".format
    old = '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Table>'
    old += cells("id", "comment") + "".join(map(cells, range(3), TEXTS)) + "</Table></Worksheet></Workbook>"
    tabs = "id\tcomment\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(TEXTS[:3]))
    for content in (old, tabs, tabs.encode("utf-16")):
        assert load(write("a.xls", content))["text"].tolist() == TEXTS[:3]


def test_a_ticket_gives_each_of_its_comments_and_its_custom_fields(write):
    tickets = [
        {"id": at, "custom_fields": [{"id": 7, "value": "gold"}], "comments": [{"body": one} for one in own]}
        for at, own in enumerate([TEXTS[:1], TEXTS[1:4]])
    ]
    table = load(write("a.json", json.dumps({"tickets": tickets})), id="id")
    assert table[["id", "text", "custom_fields.7"]].to_numpy().T.tolist() == [list("0111"), TEXTS[:4], ["gold"] * 4]


def test_a_merged_site_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Site", "Comment"), ("North", TEXTS[0]), (None, TEXTS[1]), (None, TEXTS[2])]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    rows = ["<th>Site<th>Comment", f"<td rowspan=2>North<td>{TEXTS[0]}", f"<td>{TEXTS[1]}", f"<td><td>{TEXTS[2]}"]
    (tmp_path / "a.xls").write_text(f"<table><tr>{'<tr>'.join(rows)}<tfoot><tr><td>All<td>3</table>")
    book.active.append(["Total", 3])
    book.save(tmp_path / "totals.xlsx")
    for name in ("a.xlsx", "a.xls", "totals.xlsx"):
        assert load(tmp_path / name)["Site"].tolist() == ["North", "North", ""]


@pytest.mark.parametrize(
    ("headings", "ticks"),
    [
        (["Areas", "Areas/Pool", "Areas/Gym"], [["Pool Gym", 1, 1], ["Gym", 0, 1], ["Pool", 1, 0]]),
        (
            ["Areas - Selected Choice - Pool", "Areas - Selected Choice - Gym", "Areas - Other - Text"],
            [["Pool", "Gym", ""], ["", "Gym", ""], ["Pool", "", "Roof"]],
        ),
    ],
    ids=["Kobo", "Qualtrics"],
)
def test_rows_are_picked_by_an_option(write, headings, ticks):
    path = write("a.csv", pd.DataFrame(ticks, columns=headings).assign(comment=TEXTS[:3]).to_csv(index=False))
    assert load(path, where=["Areas=Gym"])["text"].tolist() == TEXTS[:2]


def test_a_cumulative_export_counts_each_response_once(write, notes):
    table = pd.DataFrame({"date": "2026-05-01", "comment": ["Good", "Good", *TEXTS[:6], "Good"]})
    may, june = (write(f"{rows}.csv", table[:rows].to_csv(index=False)) for rows in (5, 9))
    june.write_text(table.assign(added="").to_csv(index=False))
    assert Counter(load(may, june, notes=notes)["text"]) == Counter(table["comment"])
    assert notes.skipped == {"repeats a row of an earlier file": 5}
    assert len(load(*(write(f"{month}.csv", "site,comment\nNorth,Good\nSouth,Bad\n") for month in "ab"))) == 4


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["Pool, Sauna", "Pool", "Sauna, Studio", "Studio"], ["Pool", "Sauna"]),
        (["Ear, nose, Pool", "Pool", "Ear, nose"], ["Ear, nose", "Pool"]),
        (["Pool|Sauna", "Sauna|Pool"], ["Pool", "Sauna"]),
        (["Yes, definitely", "Yes, to some extent", "Yes", "No"], None),
        (["Leeds, UK", "York, UK", "UK", "Paris, France"], None),
    ],
)
def test_a_list_of_answers_is_told_from_an_answer_with_a_comma(cells, first):
    assert (split_answers(cells) or {}).get(cells[0]) == first


AREAS = {"Sauna": 35, "Studio": 35, "Weights": 27, "Pool": 25}


@pytest.mark.parametrize(
    ("name", "column", "sizes"),
    [
        ("by-multiselect.xlsx", "Which areas", AREAS),
        ("ticks.csv", "Areas", AREAS),
        ("by-option-columns.csv", "Gender", {"Female": 30, "Male": 30}),
    ],
)
def test_each_answer_to_a_question_is_one_slice(tmp_path, page, name, column, sizes):
    table = pd.read_excel(EXPORTS / "by-multiselect.xlsx", engine="calamine")
    ticks = table.iloc[:, 2].str.rstrip(";").str.get_dummies(";").rename(columns="Areas [{}]".format)
    ticks.assign(comment=table.iloc[:, 3]).to_csv(tmp_path / "ticks.csv", index=False)
    path, (value, size) = (tmp_path if name == "ticks.csv" else EXPORTS) / name, [*sizes.items()][-1]
    shoal_("cluster", path, "--by", column, "-k", 4, *CHEAP, "--out", out := tmp_path / "out")
    bases = shoal.read("counts", folder=out).query("kind == 'all' and value.notna()")
    assert (bases["column"].nunique(), dict(zip(bases["value"], bases["count"], strict=True))) == (1, sizes)
    assert len(load(path, where=[f"{column}={value}"])) == size
    shoal_("report", out, "--where", f"{column}={value}", "--out", tmp_path / "one.xlsx")
    assert len(pd.read_excel(tmp_path / "one.xlsx", "Texts", engine="calamine")) == size
    page.goto((out / "report.html").as_uri())
    page.select_option("#by select", value)
    assert f"{size} texts" in page.inner_text("#selection")


def test_option_columns_honour_missing_values_and_name_a_column_that_is_no_option(tmp_path):
    texts = pd.read_csv(EXPORTS / "control-plain-texts.csv").iloc[:60, -1]
    columns = {"Used [Pool]": [1, 0, -99], "Used [Gym]": [1, 1, "skipped"], "Used [Unsure]": [0, 1, 0]}
    table = pd.DataFrame(columns | {"Used [Times]": [3, 12, 7]})
    pd.concat([table] * 20, ignore_index=True).assign(text=texts).to_csv(file := tmp_path / "used.csv", index=False)
    missing = "--missing", "skipped", "--missing", "Used=Unsure"
    said = shoal_("cluster", file, "--by", "Used", *missing, "-k", 4, *CHEAP, "--out", tmp_path / "out").output
    assert '"Used [Times]" is not an option that people ticked' in said
    bases = shoal.read("counts", folder=tmp_path / "out").query("kind == 'all' and value.notna()")
    assert dict(zip(bases["value"], bases["count"], strict=True)) == {"Gym": 40, "Pool": 20, "(blank)": 20}


@pytest.mark.parametrize(
    "name",
    ["codeframe-code-label.csv", "codebook-tag.csv", "codebook-list.txt", "codebook-refi.qdc"],
)
def test_another_tools_codebook_gives_its_names(name):
    assert read_codebook(EXPORTS / name).names == CODES


@pytest.mark.parametrize(
    ("name", "form"), [("a.txt", "{}. {}"), ("a.txt", "{} = {}"), ("a.csv", "{},{}"), ("b.csv", "{},{}")]
)
def test_a_numbered_code_goes_by_its_words_and_answers_to_its_number(write, name, form):
    lines = [*["Code,Description"] * (name == "b.csv"), *map(form.format, range(1, 5), CODES)]
    book = read_codebook(write(name, "\n".join(lines)))
    assert (book.names, book.find(["3"], "")) == (CODES, [2])


def test_themes_reach_every_code_and_tell_namesakes_apart(write):
    frame = write("a.csv", "Theme,Code\nStaff,Rude\n,Other\nFood,Cold\n,Other\n")
    assert read_codebook(frame).names == ["Rude", "Staff: Other", "Cold", "Food: Other"]
    nested = '<Code name="Staff"><Code name="Other"/><Code name="Nurses"><Code name="Other"/></Code></Code>'
    deep = write("a.qdc", f"<CodeBook><Codes>{nested}</Codes></CodeBook>")
    assert read_codebook(deep).names == ["Staff: Other", "Nurses: Other"]
    merged = read_codebook(EXPORTS / "codebook-merged-theme.xlsx")
    assert [code.theme for code in merged.codes] == ["Facilities"] * 2 + ["Membership"] * 2
    names = read_codebook(EXPORTS / "codebook-same-subcode.csv").names
    assert names == [*CODES[:2], "Facilities: Other", *CODES[2:], "Membership: Other"]


@pytest.mark.usefixtures("mirror")
def test_codes_in_two_columns_are_both_read(tmp_path):
    slots = pd.read_csv(EXPORTS / "coded-slots.csv")[["Code1", "Code2"]]
    coded = ["--coded", "Code1", "--coded", "Code2", "--set", "describe.map_texts=0", "--no-tone"]
    shoal_("cluster", EXPORTS / "coded-slots.csv", "--text", "comment", *coded, "-k", 4, "--out", tmp_path / "out")
    given = shoal.read("codes", folder=tmp_path / "out").query("source == 'person'")
    assert set(zip(given["row"], given["code"], strict=True)) == set(slots.stack().dropna().droplevel(1).items())


def test_garbled_letters_are_mended_but_not_by_a_model_of_the_first_rules():
    garbled, cleaner = "They didnâ€™t open the cafÃ©", learn_cleaner([], 0)
    assert [cleaner(garbled), cleaner("Não há pão")] == ["They didn’t open the café", "Não há pão"]
    assert Cleaner.from_json({"rules": 1, "passages": []})(garbled) == garbled


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("late;=1+1;thanks", "late;'=1+1;thanks"),
        ('late\n@SUM(A1); "-2+3', "late\n'@SUM(A1);' \"-2+3"),
        ("fine ;-)\n- quick; -5 today", "fine ;-)\n- quick; -5 today"),
    ],
)
def test_no_part_of_a_cell_is_a_formula_where_semicolons_separate(cell, written):
    assert as_text(cell) == written
