"""A period's pack, on a survey with a planted driver and a planted rise."""

import io
import re
import shutil
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from pptx import Presentation
from selectolax.lexbor import LexborHTMLParser
from surveying import ADDRESS, FORMULA, PER_MONTH, PHONE, survey

import shoal
from projects import CHEAP, Project, shoal_, stages_here
from shoal.pipeline.sending import file_stem
from shoal.project.refresh import refresh
from shoal.report.pack import cells

COLUMNS = ["--text", "Comment", "--id", "Id", "--time", "Date", "--by", "Site", "--rating", "Stars"]
SURVEY = survey()
MONTHS = ["2026-05", "2026-04", "2025-05"]
WORDS = {"wait": "wait|appointment", "parking": "park", "food": "food|cold", "noise": "nois|night"}


def written(folder, name, *options):
    shoal_("report", folder, *options, "--out", path := folder.with_name(name))
    return path


def topic_of(name):
    (topic,) = [topic for topic, words in WORDS.items() if re.search(words, name, re.IGNORECASE)]
    return topic


def truth(topic, table=SURVEY):
    return [int((table["Date"].str.startswith(month) & (table["Topic"] == topic)).sum()) for month in MONTHS]


def figures_in(cells):
    """Each "12% (34)" as its percentage and its count."""
    return [(round(float(share)), int(count)) for share, count in re.findall(r"([\d.]+)% \((\d+)\)", " ".join(cells))]


def list_on_page(path):
    rows = LexborHTMLParser(path.read_text()).css_first(".ranking").css("tbody tr")
    return {
        row.css_first("b").text(): figures_in(one.text() for one in row.css("td[data-period] > :first-child"))
        for row in rows
    }


def said_on_page(path, selector):
    return [" ".join(node.text().split()) for node in LexborHTMLParser(path.read_text()).css(selector)]


def summary_of(path):
    rows = list(openpyxl.load_workbook(path, read_only=True)["Summary"].values)
    return [row for row in rows if any(row)]


def list_in_workbook(path):
    rows = summary_of(path)
    first = next(at for at, row in enumerate(rows) if row[0].startswith(("What to fix", "What comes")))
    rows = rows[first + 1 : next(at for at, row in enumerate(rows) if row[0] == "What changed")]
    return {row[0]: [(round(100 * row[at]), row[at + 1]) for at in (1, 3, 5)] for row in rows}


def tables_on_slides(path):
    return {
        slide.shapes.title.text: [[cell.text for cell in row.cells] for row in shape.table.rows]
        for slide in Presentation(path).slides
        for shape in slide.shapes
        if getattr(shape, "has_table", False)
    }


def everything_in(content):
    if not content.startswith(b"PK"):
        return content.decode(errors="ignore")
    archive = zipfile.ZipFile(io.BytesIO(content))
    return "".join(everything_in(archive.read(name)) for name in archive.namelist())


@pytest.fixture(scope="module")
def result(tmp_path_factory, mirror):
    folder = tmp_path_factory.mktemp("pack")
    SURVEY.to_csv(folder / "survey.csv", index=False)
    options = ["-k", 6, "--set", "describe.map_texts=0", "--period", "latest"]
    shoal_("cluster", folder / "survey.csv", *COLUMNS, *options, "--out", folder / "result")
    return folder / "result"


@pytest.fixture(scope="module")
def workbook(result):
    return written(result, "may.xlsx")


@pytest.fixture(scope="module")
def slides(result):
    return written(result, "may.pptx")


def test_the_planted_driver_and_the_planted_rise_are_found_and_nothing_else(result):
    (driver,), (change,) = (said_on_page(result / "report.html", one) for one in (".drivers li", ".changed li"))
    recent = SURVEY[SURVEY["Date"] >= "2025-06"]
    poor, waiting = (f"{(rows['Stars'] <= 2).mean():.0%}" for rows in (recent, recent.query("Topic == 'wait'")))
    assert topic_of(driver.partition(":")[0]) == "wait"
    assert re.search(f"{waiting} of those who \\w+ this rate us poor, against {poor} of all", driver)
    assert topic_of(change) == "parking"
    assert re.search(r"up from .* in April 2026 and up from .* in May 2025", change)
    first = shoal.read("drivers", folder=result).iloc[0]
    assert topic_of(first["name"]) == "wait"
    assert first["low"] < first["effect"] == pytest.approx(-2, abs=0.15)


def test_the_page_the_workbook_and_the_slides_have_the_true_numbers(result, workbook, slides):
    on_page = list_on_page(result / "report.html")
    expected = {topic: [(round(100 * count / PER_MONTH), count) for count in truth(topic)] for topic in WORDS}
    assert {topic_of(name): figures for name, figures in on_page.items()} == expected
    assert topic_of(next(iter(on_page))) == "parking"
    assert list_in_workbook(workbook) == on_page
    tables = tables_on_slides(slides)
    assert {row[1].partition(":")[0]: figures_in(row[2:5]) for row in tables["What to fix first"][1:]} == on_page
    means = [SURVEY["Stars"][SURVEY["Date"].str.startswith(month)].mean() for month in MONTHS]
    assert next(row for row in summary_of(workbook) if row[0].startswith("Mean"))[1:6:2] == pytest.approx(means)
    assert (
        tables["In brief"][2][1:]
        == said_on_page(result / "report.html", ".glance td")[3:6]
        == [f"{one:.2f}" for one in means]
    )


def test_a_site_with_no_responses_is_said_to_have_none(result, slides):
    assert "East No responses in May 2026." in said_on_page(result / "report.html", ".sites > div")
    assert ["East", "No responses", "none", "–"] in tables_on_slides(slides)["By Site"]
    east = written(result, "east.html", "--where", "site=EAST")
    assert said_on_page(east, ".summary p") == ["There were no responses in May 2026."]


def test_a_first_pack_has_no_column_for_a_period_with_no_responses(result):
    first = written(result, "first.html", "--period", SURVEY["Date"].min()[:7])
    assert {len(figures) for figures in list_on_page(first).values()} == {1}
    assert len(said_on_page(first, ".glance thead th")) == 2
    (sentence,) = said_on_page(first, ".changed li")
    assert sentence.startswith("There are no responses from ")


def test_a_briefing_opens_with_the_complaints_that_its_workbook_ranks(result):
    headings = [row[0] for row in summary_of(written(result, "all.xlsx", "--period", "all"))]
    opening = said_on_page(written(result, "all.html", "--period", "all"), ".verdicts .negative b a")
    assert set(map(topic_of, opening)) == set(WORDS)
    assert opening == headings[headings.index("What to fix first") + 1 :][: len(opening)]


def test_a_sites_pack_has_its_own_texts_in_the_same_categories(result):
    before, north = (result / "report.html").read_bytes(), SURVEY[SURVEY["Site"] == "North"]
    shoal_("report", result, "--where", "Site=North")
    listed = list_on_page(page := result / "report-north.html")
    assert listed.keys() == list_on_page(result / "report.html").keys()
    assert all([count for _, count in figures] == truth(topic_of(name), north) for name, figures in listed.items())
    assert set(re.findall(r"20\d\d-\d\d-0-\d+", page.read_text())) == set(north["Id"])
    assert (result / "report.html").read_bytes() == before


def test_the_workbook_has_every_text_with_real_numbers_and_dates_and_no_formula(workbook):
    book = openpyxl.load_workbook(workbook)
    assert all(sheet.auto_filter.ref for sheet in book.worksheets[1:])
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    headings, *rows = book["Texts"].values
    texts = pd.DataFrame(rows, columns=headings)
    assert texts["id"].tolist() == SURVEY["Id"].tolist()
    assert texts["Stars"].tolist() == SURVEY["Stars"].tolist()
    assert (texts["Date"][0], texts["text"][1], texts["Contact"][0]) == (datetime(2025, 4, 1), FORMULA, "[number]")
    assert texts["tone"][texts["Topic"] == "wait"].eq("negative").all()
    assert "This file holds every text" in book["Summary"]["A3"].value


def test_contact_details_are_masked_unasked_in_all_that_is_sent(result, workbook, slides):
    SURVEY[:3].to_csv(new := result.with_name("new.csv"), index=False)
    shoal_("assign", result, new, "--out", assigned := result.with_name("assigned.xlsx"))
    assert "[e-mail]" in everything_in(assigned.read_bytes())
    for file in (result / "report.html", workbook, slides, assigned):
        assert not re.search(f"{ADDRESS}|{PHONE}", everything_in(file.read_bytes())), file
    assert said_on_page(result / "report.html", "#holds")[0].startswith("This file holds every text.")


def test_no_quotes_holds_in_a_workbook(result):
    book = openpyxl.load_workbook(written(result, "safe.xlsx", "--no-quotes", "--period", "2026-W20"))
    headings, *rows = book["Counts"].values
    counts = pd.DataFrame(rows, columns=headings)["Count"]
    assert "Texts" not in book
    assert counts.min() == 5
    assert counts.isna().any()


def test_a_site_of_three_people_neither_stops_nor_falsifies_a_pack_without_quotations(tmp_path):
    table = survey(2, "2026-04")
    table.loc[table.index[-3:], "Site"] = "Tiny"
    table.assign(Grade=6 - table["Stars"]).to_csv(tmp_path / "survey.csv", index=False)
    shoal_("cluster", tmp_path / "survey.csv", *COLUMNS, *CHEAP, "-k", 6, "--period", "latest", "--out", tmp_path / "r")
    tiny = written(tmp_path / "r", "tiny.html", "--no-quotes", "--where", "Site=Tiny")
    assert said_on_page(tiny, ".glance td")[0] == "withheld"
    lists = [
        [[item.css_first("a, bdi").text() for item in site.css("li:has(span)")] for site in page.css(".sites > div")]
        for options in ([], ["--no-quotes"])
        if (page := LexborHTMLParser(written(tmp_path / "r", "all.html", *options).read_text()))
    ]
    assert [names[:2] for names in lists[1][:2]] == [names[:2] for names in lists[0][:2]]
    assert not re.search("<5|fewer than", page.css_first(".sites").text())

    written(tmp_path / "r", "grade.html", "--rating", "Grade", "--scale", "5,1")
    assert "Mean rating (5 is best)" in written(tmp_path / "r", "stars.html", "--rating", "Stars").read_text()


def test_slices_that_are_spelt_alike_get_files_of_their_own():
    values = ["North East", "North/East", "North-East", "a@example.com", "b@example.com", "../north east"]
    stems = [file_stem([f"Ward={value}"]) for value in values]
    assert stems[0] == "report-north-east"
    assert len(set(stems)) == len(values)
    assert all(re.fullmatch(r"[\w-]+", stem) and "example" not in stem for stem in stems)


def test_slides_take_the_users_template_and_have_charts_that_can_be_edited(result, slides):
    template = Presentation()
    template.slides.add_slide(template.slide_layouts[0]).shapes.title.text = "Last year's secrets"
    template.slide_master.name = "House style"
    template.save(result.with_name("house.pptx"))
    path = written(result, "house-may.pptx", "--template", result.with_name("house.pptx"))
    deck = Presentation(path)
    assert (deck.slide_master.name, deck.slide_width) == ("House style", template.slide_width)
    assert "secrets" not in everything_in(path.read_bytes())
    shapes = [shape for slide in deck.slides for shape in slide.shapes]
    assert all(shape.left + shape.width <= deck.slide_width for shape in shapes)
    charts = [shape.chart for shape in shapes if getattr(shape, "has_chart", False)]
    assert len(charts) == 4
    assert all(chart.part.chart_workbook.xlsx_part for chart in charts)


def test_the_same_result_gives_the_same_files(result, workbook, slides):
    for file in (workbook, slides):
        assert written(result, f"again{file.suffix}").read_bytes() == file.read_bytes()


def test_the_users_columns_come_with_the_assignments(result):
    assert shoal.read("assignments", folder=result, columns="site")["Site"].tolist() == SURVEY["Site"].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "--period", "2027-05"], "No text is from May 2027. The texts run from 1 Apr 2025 to 31 May 2026"),
        (["report", "--where", "Site=Nort"], 'No row has "Nort" in "Site".* Did you mean "North"'),
        (["report", "--out", "may.pdf"], "must name a .html, .xlsx or .pptx"),
        (["report", "--rating", "Topic"], '"Topic" \\(--rating\\) has values that are not steps'),
    ],
)
def test_a_mistake_is_named(result, arguments, message):
    with pytest.raises(shoal.ShoalError, match=message):
        shoal_(arguments[0], result, *arguments[1:])


def test_excels_limits_lose_no_row_and_are_told(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cells, "MAX_ROWS", 3)
    with cells.writing_workbook(tmp_path / "big.xlsx") as book:
        book.table("Texts", [cells.Heading("text")], [["<r>a</r>"], ["b"], ["c"], ["😀" * 20_000]])
    sheets = [[row[0] for row in sheet.values] for sheet in openpyxl.load_workbook(tmp_path / "big.xlsx")]
    assert sheets == [["text", "\u2060<r>a</r>", "b"], ["text", "c", "😀" * 16_383]]
    assert re.search(r'goes on in "Texts 2".*\n.*32,767 characters: 1\.', capsys.readouterr().err)


def test_a_month_whose_texts_stop_early_is_closed_only_by_force(tmp_path):
    SURVEY[pd.to_datetime(SURVEY["Date"]) < "2026-05-15"].to_csv(file := tmp_path / "early.csv", index=False)
    shoal_("cluster", file, *COLUMNS, *CHEAP, "-k", 6, "--out", out := tmp_path / "result")
    with pytest.raises(shoal.ShoalError, match="The texts end on 14 May 2026, before the end of May 2026"):
        shoal_("close", "2026-05", out)
    assert not (out / "closed/2026-05.json").exists()
    shoal_("close", "2026-05", out, "--force")
    assert (out / "closed/2026-05.json").exists()


def test_a_closed_month_is_unchanged_by_two_scheduled_refreshes(tmp_path):
    SURVEY.to_csv(tmp_path / "to-may.csv", index=False)
    shoal_("init", tmp_path / "project", tmp_path / "to-may.csv", *COLUMNS, *CHEAP, "-k", 6, "--period", "latest")
    project, sent = Project(tmp_path / "project"), tmp_path / "project/reports/latest"
    project.set(refresh__settle_seconds=0)
    project.commit()

    def scheduled():
        with stages_here():
            refresh(project.root, scheduled=True)
        return summary_of(sent / "report.xlsx")

    assert scheduled()[1][0] == "May 2026"
    published, slides = list_in_workbook(sent / "report.xlsx"), tables_on_slides(sent / "report.pptx")
    assert ADDRESS not in (sent / "assignments.csv").read_text()
    north = tables_on_slides(written(project.root, "north.pptx", "--where", "Site=North"))
    project.shoal("close", "2026-05")
    with pytest.raises(shoal.ShoalError, match="closed already"):
        project.shoal("close", "latest")

    pd.concat([survey(1, "2026-05", seed=1)[:30], survey(1, "2026-06", seed=1)]).to_csv(
        project.raw / "june.csv", index=False
    )
    said = "".join(row[0] for row in scheduled())
    assert re.search("May 2026 is shown as it was published on .* it would have 180 responses, not 150", said)
    june = list_in_workbook(sent / "report.xlsx")
    assert len(both := june.keys() & published.keys()) > 5
    assert {name: june[name][1] for name in both} == {name: published[name][0] for name in both}

    survey(1, "2026-07", seed=2).to_csv(project.raw / "july.csv", index=False)
    project.set(report__each="Site", runs__texts__k=4, refresh__gate__max_score_drop=None)
    project.commit()
    assert scheduled()[1][0] == "July 2026"
    assert {file.name for file in sent.glob("*.pptx")} == {
        f"report{site}.pptx" for site in ("", "-north", "-south", "-east")
    }
    assert tables_on_slides(written(project.root, "may.pptx", "--period", "2026-05")) == slides
    assert (
        tables_on_slides(written(project.root, "north.pptx", "--period", "2026-05", "--where", "Site=North")) == north
    )
    shutil.rmtree(project.root / "closed")
    assert list_in_workbook(written(project.root, "open.xlsx", "--period", "2026-05")) != published
