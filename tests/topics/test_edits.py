import re

import numpy as np
import pyarrow as pa
import pytest

from shoal import ShoalError
from shoal.edits.apply import Corrections
from shoal.edits.file import blank_edits, read_edits
from shoal.edits.model import Edits
from shoal.text.non_answers import NON_ANSWERS
from shoal.topics.describe import find_candidates, find_wordings, is_non_answer
from shoal.topics.theme_ids import Grouping, assign_theme_ids

GROUPING = Grouping(
    {0: 0, 1: 0, 2: 1, 4: 2}, max_themes=3, next_theme=3, cluster_numbering="abc", theme_numbering="def"
)


@pytest.fixture
def typed(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "edits.yaml").write_text(text, encoding=encoding)
        return read_edits(tmp_path / "edits.yaml")

    return read


def column(cells):
    return pa.chunked_array([cells], pa.string())


def placed(**edits):
    """Each cluster's id and theme under these edits, and the edits that did not apply."""
    corrections = Corrections(Edits.parse(edits), GROUPING)
    found = corrections.place(column(["a text"] * 5), np.array([0, 1, 2, 4, -1]))
    return found.clusters.tolist(), found.themes.tolist(), corrections.unapplied


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_template_has_no_edits_until_its_examples_are_taken_up(typed, encoding):
    assert typed(blank_edits(), encoding) == Edits()
    edits = typed(blank_edits().replace("  # ", "  "), encoding)
    assert (edits.merge, edits.move) == ([[3, 17, 22]], {5: "2", 8: "Staff"})


def test_what_yaml_would_convert_stays_text(typed):
    edits = typed("format: 1\nrename_clusters: {1: no, 2: null, 3: 1.50}\nset_aside_texts: [007, ~, 2024-01-01]")
    assert edits.rename_clusters == {1: "no", 2: "null", 3: "1.50"}
    assert edits.set_aside_texts == ["007", "~", "2024-01-01"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("merge: [1, 2]", 'lacks the line "format: 1"'),
        ("format: 2", "Upgrade Shoal"),
        ("format: 1\nmerges: [1, 2]", 'Did you mean "merge"'),
        ("format: 1\nmerge:\n  - [1]", "two ids or more"),
        ("format: 1\nmove:\n  1: a\n  1: b", "line 4: found duplicate key"),
        ("format: 1\nmove:\n\t1: a", "line 3"),
        ("format: 1\nrename_clusters:\n  3:Late", "a space after the colon"),
        ("format: 1\nset_aside_texts:\n  - Note: none", "item 1 as one text"),
        ("format: 1\nset_aside_texts:\n  - #1 fan", "starts with #"),
    ],
)
def test_a_mistake_is_named(typed, text, message):
    with pytest.raises(ShoalError, match=message):
        typed(text)


def test_merges_that_overlap_join_up():
    assert placed(merge=[[2, 4], [1, 4]]) == ([0, 1, 1, 1, -1], [0, 0, 0, 0, -1], [])


def test_a_merge_outlives_its_first_cluster():
    clusters, themes, (note,) = placed(merge=[[3, 2, 4]], rename_clusters={3: "Kept"})
    assert (clusters, themes) == ([0, 1, 3, 3, -1], [0, 0, 1, 1, -1])
    assert "3 no longer exists" in note


def test_a_move_takes_an_id_or_a_name():
    themes = placed(move={0: "2", 1: "STAFF", 2: "New", 4: "new"}, rename_themes={1: "Staff"})[1]
    assert themes == [2, 1, 1000, 1000, -1]


def test_every_edit_that_does_not_apply_gets_a_sentence():
    edits = {"merge": [[0, 1, 9]], "rename_clusters": {1: "a"}, "rename_themes": {7: "b"}, "move": {2: "7"}}
    clusters, themes, unapplied = placed(**edits, set_aside_clusters=["3"])
    assert (clusters, themes, len(unapplied)) == ([0, 0, 2, 4, -1], [0, 0, 1, 2, -1], 4)  # The rename waits.


def test_regrouped_themes_suspend_only_the_edits_that_name_a_theme():
    clusters, themes, unapplied = placed(ids="abc-old", merge=[[0, 1]], move={2: "0", 4: "Mine"})
    assert (clusters, themes, len(unapplied)) == ([0, 0, 2, 4, -1], [0, 0, 1, 1000, -1], 1)


def test_clusters_that_go_on_keep_their_themes():
    today = assign_theme_ids([], np.array([0, 1, 2, 5, 6]), {0: 1, 1: 0, 2: 2, 5: 2, 6: 3}, 3, GROUPING)
    assert today == Grouping({0: 0, 1: 0, 2: 1, 5: 1, 6: 3}, 3, 4, "abc", "def")


@pytest.mark.parametrize("earlier", [None, GROUPING])
def test_a_cluster_of_non_answers_has_its_own_theme_only_if_there_is_room(earlier):
    assert assign_theme_ids([], np.array([0, 2, 4, 7]), {0: 0, 2: 1, 4: 2}, 3, earlier).themes == {
        0: 0,
        2: 1,
        4: 2,
        7: 2,
    }
    assert len(set(assign_theme_ids([], np.array([0, 2, 7]), {0: 0, 2: 1}, 3, earlier).themes.values())) == 3


def test_a_non_answer_is_a_whole_text():
    nothing = ["N/A.", " n a ", "NO COMMENT!!", "Don’t know", "…", "", "RIEN À SIGNALER", "特になし。"]
    something = ["no parking", "nothing works", "👍", "5"]
    assert is_non_answer(column(nothing + something), NON_ANSWERS).tolist() == [True] * 8 + [False] * 4


def test_a_candidate_fills_a_large_share():
    texts = column(["See above", "see above."] * 15 + ["Thanks"] * 15 + [f"text {number}" for number in range(1955)])
    assert find_candidates(texts, find_wordings(texts)[0], np.ones(2000, bool)) == [{"text": "See above", "size": 30}]


def test_parts_take_texts_in_order_of_id_and_a_moved_text_goes_where_it_is_told():
    edits = Edits.parse(
        {
            "split": {10001: {"of": "0", "words": ["late", "lost"]}, 10000: {"of": [0, 7], "words": "lost AND bag*"}},
            "move_texts": [{"to": 1, "text": "late again"}, {"to": 10001, "text": "n/a"}],
            "merge": [[1, 0]],
            "set_aside_texts": ["thanks"],
        }
    )
    typed = ["Lost my bags", "lost it", "later", "<b>late</b>  again", "late", "n/a", "<i>thanks</i>"]
    cleaned = pa.chunked_array([[re.sub("<.*?>", "", text) for text in typed]])
    corrections = Corrections(edits, Grouping({0: 0, 1: 1}, 2, 2, "", ""))
    placed = corrections.place(pa.chunked_array([typed]), np.array([0, 0, 0, 0, 1, -1, 1]), cleaned=cleaned)
    assert placed.counted.tolist() == [10000, 10001, 1, 1, 1, 10001, -1]
    assert (placed.themes.tolist(), corrections.unapplied) == ([0, 0, 1, 1, 1, 0, -1], [])
