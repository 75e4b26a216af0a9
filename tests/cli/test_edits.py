"""Corrections, non-answers and slices, from the command line."""

import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import shoal
from planted import planted
from projects import shoal_
from shoal.run.result import open_results
from shoal.stages import describe
from shoal.store.tables import read_about, write_table

QUICK = ["--text", "Comment", "--method", "kmeans_tfidf", "--set", "describe.map_texts=0"]
TOPICS = ("billing", "login", "delivery", "kitchen")
SIGNATURE = "Same as above"


def write_survey(path, per_topic=30, topics=TOPICS, seed=0):
    """Billing is rated 1 and all else 4. Only login comes from the north."""
    texts, labels = planted(per_topic, topics, seed)
    texts, labels = [*texts, "N/A", "no  comment!", "", *[SIGNATURE] * 10], [*labels, *["none"] * 13]
    regions = ["North" if label == "login" else "South" for label in labels]
    stars = [1 if label == "billing" else 4 for label in labels]
    pd.DataFrame({"Comment": texts, "Topic": labels, "Region": regions, "Stars": stars}).to_csv(path, index=False)
    return path


def read(folder, table):
    return shoal.read(table, folder=folder)


def ids_of(folder, column="cluster"):
    rows = pd.read_csv(folder / "assignments.csv").query("Topic != 'none'")
    return {topic: int(ids.mode()[0]) for topic, ids in rows.groupby("Topic")[column] if ids.notna().any()}


def edit(folder, **sections):
    """Type lines under the template's headings."""
    text = (folder / "edits.yaml").read_text(encoding="utf-8")
    for heading, line in sections.items():
        text = text.replace(f"\n{heading}:\n", f"\n{heading}:\n  {line}\n")
    (folder / "edits.yaml").write_text(text, encoding="utf-8")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    survey = write_survey(folder / "survey.csv")
    shoal_("cluster", survey, "-k", 4, *QUICK, "--by", "region", "--by", 4, "--out", folder / "out")
    return folder / "out"


@pytest.fixture
def out(first, tmp_path):
    return shutil.copytree(first, tmp_path / "out")


def test_edits_reach_the_report_the_tables_and_assign_after_a_refresh(out, tmp_path):
    ids, themes = ids_of(out), ids_of(out, "theme")
    edit(
        out,
        rename_clusters=f"{ids['billing']}: Money and access",
        rename_themes=f"{themes['delivery']}: Logistics",
        merge=f"- [{ids['billing']}, {ids['login']}]",
        move=f"{ids['kitchen']}: Home cooking",
        set_aside_texts=f"- {SIGNATURE}",
    )
    more, new = write_survey(tmp_path / "more.csv", 40, (*TOPICS, "garden"), seed=1), tmp_path / "new"
    shoal_("cluster", more, "--previous", out, "--out", new)

    clusters, page = read(new, "clusters").set_index("cluster"), (new / "report.html").read_text(encoding="utf-8")
    assert clusters.loc[ids["billing"], ["name", "size"]].tolist() == ["Money and access", 80]
    assert ids["login"] not in clusters.index
    assert ids_of(new)["login"] == ids["billing"]
    names = read(new, "themes").set_index("theme")["name"]
    assert [names[ids_of(new, "theme")[topic]] for topic in ("delivery", "kitchen")] == ["Logistics", "Home cooking"]
    assert all(name in page for name in ("Money and access", "Logistics", "Home cooking"))
    assert "merged" not in set(read(new, "changes")["kind"])

    (tmp_path / "today.txt").write_text(f"password reset\ncourier parcel\nNone.\n{SIGNATURE}\n")
    shoal_("assign", new, tmp_path / "today.txt", "--out", tmp_path / "today.csv")
    today = pd.read_csv(tmp_path / "today.csv", keep_default_na=False)
    assert today.loc[0, ["cluster", "cluster_name"]].tolist() == [ids["billing"], "Money and access"]
    assert today["theme_name"].tolist()[1:] == ["Logistics", "", ""]
    assert today["aside"].tolist() == ["", "", "non-answer", "edit"]


def test_report_applies_edits_without_touching_the_model_and_can_undo_them(out):
    ids, before, blank = ids_of(out), contents(out), (out / "edits.yaml").read_bytes()
    typical = read(out, "clusters").set_index("cluster")["examples"][ids["billing"]][0]
    edit(out, set_aside_clusters=f"- {ids['login']}", set_aside_texts=f"- {typical}", rename_clusters="99: Gone")
    assert 'Cluster 99 is not renamed "Gone"' in shoal_("report", out).stderr
    assert read(out, "assignments")["aside"].value_counts().to_dict() == {"edit": 31, "non-answer": 3}
    clusters = read(out, "clusters").set_index("cluster")
    assert clusters.loc[[ids["login"], ids["billing"]], ["size", "aside"]].values.tolist() == [[30, True], [29, False]]
    assert typical not in clusters["examples"][ids["billing"]]
    assert read(out, "themes")["size"].sum() == 89
    assert shoal.load(out).predict(["password reset"]).tolist() == [ids["login"]]
    (out / "edits.yaml").write_bytes(blank)
    shoal_("report", out)
    assert contents(out) == before


def test_assign_forgets_a_name_as_soon_as_its_edit_is_removed(out, tmp_path):
    def assign():
        said = shoal_("assign", out, tmp_path / "new.txt", "--out", tmp_path / "new.csv").stderr
        return pd.read_csv(tmp_path / "new.csv").loc[0, ["cluster_name", "theme_name"]].tolist(), "afresh" in said

    (tmp_path / "new.txt").write_text("password reset\n")
    blank, (own_names, _) = (out / "edits.yaml").read_bytes(), assign()
    edit(out, rename_clusters=f"{ids_of(out)['login']}: Access")
    shoal_("report", out)
    assert assign() == (["Access", "Access"], False)
    (out / "edits.yaml").write_bytes(blank)
    assert assign() == (own_names, True)


def imported_by(statement):
    code = f"import sys; from pathlib import Path; {statement}; print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split())


def test_a_rename_needs_no_word_no_model_and_no_heavy_library(out):
    edit(out, rename_clusters=f"{ids_of(out)['login']}: Access")
    shutil.rmtree(out / "details/data/runs/texts/model")
    (out / "details/data/tokens/texts/tokens.parquet").unlink()
    vocabulary = out / "details/data/tokens/texts/vocabulary.parquet"  # Its footer says whether the texts were cleaned.
    write_table({"term": [], "spelling": []}, vocabulary, read_about(vocabulary))
    imported = imported_by(
        "from shoal.run.result import open_results; from shoal.stages import brief; "
        f"result = open_results(Path({str(out)!r})); brief.main(result.settings, result.paths, 'texts')"
    )
    assert "Access" in set(read(out, "clusters")["name"]) & set(read(out, "themes")["name"])
    assert not imported & {"sklearn", "nltk", "torch", "matplotlib", "scipy.stats", "shoal.methods.contract"}


def test_the_models_of_edits_and_settings_need_no_numerical_library():
    imported = imported_by("import shoal.edits.file, shoal.topics.settings")
    assert not imported & {"numpy", "pandas", "pyarrow"}


def test_a_merge_describes_the_merged_cluster_again_and_no_other(out):
    ids, before = ids_of(out), read(out, "clusters").set_index("cluster")
    pair = [ids["billing"], ids["login"]]
    edit(out, merge=f"- {pair}")
    shoal_("report", out)
    after = read(out, "clusters").set_index("cluster")
    pd.testing.assert_frame_equal(after.drop(pair[0]), before.drop(pair))
    for column in ("keywords", "examples"):
        assert all(set(after[column][pair[0]]) & set(before[column][part]) for part in pair)
    assert after["name"].is_unique


def test_texts_taken_off_the_non_answers_count_and_those_put_on_it_do_not(out):
    (out / "edits.yaml").write_text("format: 1\nnon_answers: [same as above!]\n")
    shoal_("report", out)
    assignments, clusters = read(out, "assignments"), read(out, "clusters")
    assert set(assignments.query("aside == 'non-answer'")["text"]) == {SIGNATURE}
    assert clusters["size"].sum() == len(assignments.query("aside.isna() and cluster >= 0"))


def test_an_unusual_text_that_is_set_aside_makes_room_for_the_next(out):
    before = read(out, "unusual")["text"].tolist()
    edit(out, set_aside_texts=f"- {before[0]}")
    shoal_("report", out)
    assert read(out, "unusual")["text"].tolist()[:-1] == before[1:]


def test_a_description_that_is_missing_or_from_other_settings_is_made_again(out):
    before = contents(out)
    params = out / "details/params.yaml"
    params.write_text(params.read_text().replace("keywords: 10", "keywords: 2"))
    shoal_("report", out)
    assert read(out, "clusters")["keywords"].map(len).max() == 2
    params.write_bytes(before[params])
    for path in (out / f"details/data/topics/texts/{name}.parquet" for name in ("raw_clusters", "traits")):
        path.unlink()
        del before[path]
    shoal_("report", out)
    after = contents(out)
    for files in (before, after):  # Without traits, the page lists a cluster's texts in the file's order.
        for page in (out / "report.html", out / "details/reports/index.html"):
            files[page] = re.sub(rb'"ranks":\[.*?]', b"", files[page])
    assert after == before


def test_a_run_without_a_briefing_or_a_map_has_every_table_and_takes_edits(out):
    params, ids = out / "details/params.yaml", ids_of(out)
    text = params.read_text().replace("map_texts: 0", "map_texts: 50")
    params.write_text(text.replace("briefing: true", "briefing: false").replace("map: true", "map: false"))
    result = open_results(out)
    describe.main(result.settings, result.paths, "texts")
    edit(out, merge=f"- [{ids['billing']}, {ids['login']}]")
    shoal_("report", out)
    clusters = read(out, "clusters")
    assert all(name in words for name, words in zip(clusters["name"], clusters["keywords"], strict=True))
    assert (len(clusters), len(read(out, "themes")), len(read(out, "unusual")), len(read(out, "map"))) == (3, 3, 0, 0)
    assert 'class="briefing"' not in (out / "report.html").read_text(encoding="utf-8")


def test_the_new_name_of_an_emptied_theme_waits_with_no_warning(out):
    themes = ids_of(out, "theme")
    edit(out, rename_themes=f"{themes['login']}: Access", move=f"{ids_of(out)['login']}: {themes['billing']}")
    assert "Access" not in shoal_("report", out).stderr
    (metrics,) = json.loads((out / "metrics.json").read_text())["runs"].values()
    about = read_about(out / "themes.parquet")
    assert metrics["unapplied_edits"] == len(about["unapplied_edits"]) == 0
    assert about.keys() - metrics.keys() == {"where", "weight", "effective"}


def test_the_options_of_report_last(out):
    shoal_("report", out, "--by", "topic", "--no-quotes")
    shoal_("report", out)
    assert set(read(out, "slices")["column"]) == {"Topic"}
    assert read(out, "clusters")["examples"][0][0] not in (out / "report.html").read_text(encoding="utf-8")


def test_a_mistake_in_the_edits_changes_nothing(out, first):
    edit(out, merge="- [1, 2")
    before = contents(out.parent)
    for command in (["report", out], ["cluster", first.parent / "survey.csv", "--out", out]):
        with pytest.raises(shoal.ShoalError, match=r"edits\.yaml, line \d+"):
            shoal_(*command)
    assert contents(out.parent) == before


def test_ids_are_not_applied_to_an_unrelated_fit(out, tmp_path):
    edit(out, rename_clusters="0: Mine", set_aside_texts=f"- {SIGNATURE}")
    mine = (out / "edits.yaml").read_text()
    said = shoal_("cluster", write_survey(tmp_path / "other.csv", seed=1), "-k", 4, *QUICK, "--out", out).stderr
    assert 'Cluster 0 is not renamed "Mine": the clusters are numbered afresh' in said
    assert "Mine" not in set(read(out, "clusters")["name"])
    assert (read(out, "assignments")["aside"] == "edit").sum() == 10
    assert (out / "edits.yaml").read_text() == mine


def test_edits_of_new_ids_are_not_applied_to_another_refresh_from_the_same_start(first, out):
    edit(out, rename_clusters="4: Garden", rename_points="900: Weeds")
    with pytest.raises(shoal.ShoalError, match="edits cluster 4, point 900, which --previous does not have"):
        shoal_("cluster", first.parent / "survey.csv", "--previous", first, "--out", out)


def test_a_real_text_is_not_named_after_the_non_answers_that_it_is_near(tmp_path):
    (tmp_path / "in.csv").write_text("\n".join(["Comment", *planted(10, ["login"])[0], *["no comment"] * 9]))
    (tmp_path / "new.txt").write_text("abusive comment by staff\n")
    shoal_("cluster", tmp_path / "in.csv", "-k", 2, *QUICK, "--out", tmp_path / "out")
    shoal_("assign", tmp_path / "out", tmp_path / "new.txt", "--out", tmp_path / "new.csv")
    assert pd.read_csv(tmp_path / "new.csv").loc[0, ["cluster_name", "theme_name"]].tolist() == ["Cluster 1", "Theme 1"]


def test_the_values_of_rows_that_are_left_out_stay_out_of_the_report(first, out):
    shoal_("report", out, "--no-quotes")
    where = ["--where", "Region=North", "--where", "Region=West"]
    assert "shows more" in shoal_("cluster", first.parent / "survey.csv", "-k", 2, *QUICK, *where, "--out", out).stderr
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "No row has" in page
    assert "South" not in page


def test_by_splits_by_a_category_and_averages_a_number(first):
    ids, slices = ids_of(first), read(first, "slices")
    north = slices.query("value == 'North'").set_index("kind")
    assert north["size"].to_dict() == {"all": 30, "theme": 30, "cluster": 30}
    assert north["id"]["cluster"] == ids["login"]
    means = slices.query("column == 'Stars' and kind == 'cluster'").set_index("id")["mean"]
    assert (means[ids["billing"]], means[ids["login"]]) == (1, 4)


def test_where_picks_rows_and_holds_for_the_next_result(first, tmp_path):
    survey, out = first.parent / "survey.csv", tmp_path / "out"
    where = ["--where", "topic=login", "--where", "Topic=Billing", "--where", "Topic=kitchen", "--where", "stars=4"]
    assert "73 (left out by --where)" in shoal_("cluster", survey, "-k", 2, *QUICK, *where, "--out", out).stderr
    shoal_("cluster", survey, "--previous", out, "--out", out)
    assert pd.read_csv(out / "assignments.csv")["Topic"].value_counts().to_dict() == {"login": 30, "kitchen": 30}


@pytest.mark.parametrize("command", [["cluster", "--out"], ["init"]])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--where Region=Nort", 'Did you mean "North".*"South", "North"'),
        ("--where Region=North --where Stars=1", "on all of their columns at once"),
        ("--where Region", "takes COL=VALUE"),
        ("--by Regoin", 'Did you mean "Region"'),
        ("--by Comment", "holds the texts"),
    ],
)
def test_a_wrong_column_or_value_is_named(command, options, message, first, tmp_path):
    with pytest.raises(shoal.ShoalError, match=message):
        shoal_(*command, tmp_path / "out", first.parent / "survey.csv", *QUICK, *options.split())


def test_a_corpus_of_nothing_but_non_answers_keeps_its_rows(tmp_path):
    (tmp_path / "empty.csv").write_text("Comment,Stars\nNo comment,1\nDid not answer,2\nno comments,3\n")
    shoal_("cluster", tmp_path / "empty.csv", "-k", 1, *QUICK, "--by", "Stars", "--out", tmp_path / "out")
    assert read(tmp_path / "out", "assignments")["aside"].tolist() == ["non-answer"] * 3
    assert read(tmp_path / "out", "themes").empty
