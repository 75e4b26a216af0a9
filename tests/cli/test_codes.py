"""Codebooks, from the command line to the page and to a project's versions."""

import re
import shutil

import pandas as pd
import pytest

import shoal
from projects import shoal_
from shoal.git import git

NAMES = {"card_arrival": "Card arrival", "change_pin": "Change PIN", "exchange_rate": "Exchange rate"}
CODEBOOK = "name,theme,formerly\nCard arrival,<i>Cards,\nChange PIN,,\nExchange rate,,\n"
RENAMED = CODEBOOK.replace("Change PIN,,", "New PIN,,Change PIN") + "Minimum age,,\n"
QUICK = ["--text", "text", "-k", 4, "--set", "describe.map_texts=0", "--set", "drafts=1"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, mirror):
    """The codebook lacks the age limit. Sixty rows are coded, and the exchange rate is asked only in June."""
    folder, table = tmp_path_factory.mktemp("codes"), pd.read_csv(mirror / "banking77/test.csv")
    table = table[table["category"].isin([*NAMES, "age_limit"])].sample(frac=1, random_state=0, ignore_index=True)
    table["Codes"] = table["category"].map(NAMES).fillna("none").where(table.index < 60)
    table["Date"] = pd.to_datetime(
        {"year": 2024, "month": (table.index % 12 + 1).where(table["category"] != "exchange_rate", 6), "day": 1}
    )
    table.to_csv(folder / "bank.csv", index=False)
    (folder / "codebook.csv").write_text(CODEBOOK)
    return folder


@pytest.fixture(scope="module")
def first(inputs):
    options = ["--codebook", inputs / "codebook.csv", "--coded", "Codes", "--time", "Date", "--by", "category"]
    options += ["--random"]
    shoal_("cluster", inputs / "bank.csv", *QUICK, *options, "--out", inputs / "out")
    return inputs / "out"


def test_the_codes_are_in_the_tables_the_spreadsheet_and_new_assignments(first, inputs, tmp_path):
    rows, counts = pd.read_csv(first / "assignments.csv"), shoal.read("code_counts", folder=first)
    assert (rows["codes (shoal)"].fillna("") == rows["category"].map(NAMES).fillna("")).mean() > 0.95
    assert set(rows["code_sources"][:60].dropna()) == {"person"}
    assert set(rows["code_sources"][60:].dropna()) == {"model"}
    assert ((counts["low"] <= 40) & (counts["high"] >= 40)).all()
    assert shoal.read("proposed_codes", folder=first)["cluster"].tolist() == [
        rows.groupby("category")["cluster"].median()["age_limit"]
    ]
    shoal_("assign", first, inputs / "bank.csv", "--out", tmp_path / "new.csv")
    columns = ["codes (shoal)", "code_sources"]
    assert pd.read_csv(tmp_path / "new.csv")[columns].equals(rows[columns])


def test_the_briefing_leads_with_the_codes(first, page):
    page.goto((first / "report.html").as_uri())
    assert "checked against 60 texts drawn at random" in page.inner_text(".standing")
    assert sorted(page.locator("table.themes").first.locator("tbody .about b").all_inner_texts()) == list(
        NAMES.values()
    )
    assert "<i>Cards" in page.inner_text(".codes")
    assert page.inner_text(".bursts li").startswith("Exchange rate rose in June 2024")
    assert page.locator(".codes .spark svg").count() == 3
    assert "Change PIN" in page.inner_text("table.slices")
    assert page.locator(".proposed li").count() == 1


def test_a_changed_codebook_is_applied_without_a_refit_and_a_renamed_code_keeps_its_history(first, tmp_path):
    out, codebook = shutil.copytree(first, tmp_path / "out"), tmp_path / "new.csv"
    codebook.write_text(CODEBOOK.replace("Change PIN", "New PIN"))
    with pytest.raises(shoal.ShoalError, match='"Change PIN" is not in the codebook'):
        shoal_("report", out, "--codebook", codebook)
    codebook.write_text(RENAMED)
    shoal_("report", out, "--codebook", codebook, "--no-quotes")
    assert (out / "model/model.json").stat().st_mtime == (first / "model/model.json").stat().st_mtime
    differences = shoal_("diff", first, out).output
    assert "New PIN (was Change PIN): " in differences
    assert "Minimum age is new" in differences
    assert shoal.read("code_counts", folder=out).set_index("code")["count"]["Minimum age"] > 18
    page = (out / "report.html").read_text(encoding="utf-8").split("<main>")[1].split("<script")[0]
    assert "?" not in re.sub("<[^>]*>", "", page)  # Many of the texts are questions.
    codebook.write_text(RENAMED.replace("Minimum age", "Age"))
    shoal_("report", out)
    assert "Age" in set(shoal.read("codes", folder=out)["code"])


def test_clusters_become_a_first_codebook_under_the_edits(first, tmp_path):
    out = shutil.copytree(first, tmp_path / "out")
    (out / "edits.yaml").write_text("format: 1\nrename_clusters: {0: Mine; yours}\nset_aside_clusters: [1]\n")
    shoal_("codebook", out, "--out", tmp_path / "first.csv")
    names = pd.read_csv(tmp_path / "first.csv")["name"].tolist()
    assert len(names) == 3
    assert "Mine, yours" in names
    with pytest.raises(shoal.ShoalError, match="exists"):
        shoal_("codebook", out, "--out", tmp_path / "first.csv")


@pytest.mark.slow
def test_a_project_keeps_each_codebook_and_reruns_only_what_follows_it(inputs, tmp_path, monkeypatch):
    options = ["--codebook", inputs / "codebook.csv", "--set", "codes.per_text=one"]
    shoal_("init", root := tmp_path / "project", inputs / "bank.csv", *QUICK, *options)
    monkeypatch.chdir(root)
    shoal_("run")
    assert "These counts are unchecked" in (root / "reports/latest.html").read_text(encoding="utf-8")
    (root / "codebook.csv").write_text(RENAMED)
    ran = {line.strip() for line in shoal_("run").output.splitlines()}
    assert {"code", "brief", "report"} <= ran
    assert not [line for line in ran if line.startswith(("cluster@", "encode@", "describe@", "mention"))]
    assert [shoal.read("codes", rev=rev)["code"].nunique() for rev in ("v1", "v2")] == [3, 4]
    assert len(shoal.read("codes")) == 160
    assert git(root, "show", "v2:codebook.csv") == RENAMED.strip()

    git(tmp_path, "clone", "--quiet", str(root), "mate")
    (tmp_path / "mate/.dvc/config.local").write_text(f"[core]\nremote = a\n['remote \"a\"']\nurl = {root}/.dvc/cache\n")
    monkeypatch.chdir(tmp_path / "mate")
    assert "v2 was made with changes to codebook.csv" in shoal_("pull").output
