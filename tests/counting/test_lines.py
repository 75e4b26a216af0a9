import pandas as pd
import pyarrow as pa

from shoal.counting.pack.lines import PRAISED, TO_FIX, list_lines, point_coverage, thanks_shares


def test_a_cluster_whose_complaints_make_the_point_of_another_is_not_listed_beside_it():
    names = {("cluster", 0): "slow wifi", ("cluster", 1): "wifi was slow", ("cluster", 2): "parking"}
    mentions = pd.DataFrame({"row": range(30), "cluster": [0] * 10 + [1] * 10 + [2] * 10, "tone": "negative"})
    points = pd.DataFrame({"point": [7], "cluster": [0], "tone": ["negative"]})
    point_texts = pd.DataFrame({"point": 7, "row": range(19)})
    counts = [("cluster", cluster, measure, 10) for cluster in range(3) for measure in ("mentions", "negative")]
    overall = pd.DataFrame([*counts, ("point", 7, "mentions", 19)], columns=["kind", "id", "measure", "count"])
    coverage = point_coverage(mentions, points, point_texts)
    lines = list_lines(names | {("point", 7): "The wifi was slow"}, overall, points, True, coverage, {})
    assert lines.loc[lines["ranked_in"] == TO_FIX, "name"].tolist() == ["parking", "The wifi was slow"]


def test_thanks_for_a_reply_are_not_praise_of_replies():
    texts = pa.chunked_array([["Thanks for the reply"] * 8 + ["Quick reply"] * 2 + ["Kind crew, thx", "Kind crew"] * 5])
    mentions = pd.DataFrame({"row": range(20), "cluster": [0] * 10 + [1] * 10, "tone": "positive"})
    counts = [("cluster", cluster, measure, 10) for cluster in range(2) for measure in ("mentions", "positive")]
    overall = pd.DataFrame(counts, columns=["kind", "id", "measure", "count"])
    names, no_points = (
        {("cluster", 0): "reply", ("cluster", 1): "crew"},
        pd.DataFrame(columns=["point", "cluster", "tone"]),
    )
    lines = list_lines(names, overall, no_points, True, {}, thanks_shares(mentions, texts))
    assert lines.loc[lines["ranked_in"] == PRAISED, "name"].tolist() == ["crew"]
