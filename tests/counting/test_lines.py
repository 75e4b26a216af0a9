import pandas as pd

from shoal.counting.pack.lines import TO_FIX, list_lines, point_coverage


def test_a_cluster_whose_complaints_make_the_point_of_another_is_not_listed_beside_it():
    names = {("cluster", 0): "slow wifi", ("cluster", 1): "wifi was slow", ("cluster", 2): "parking"}
    mentions = pd.DataFrame({"row": range(30), "cluster": [0] * 10 + [1] * 10 + [2] * 10, "tone": "negative"})
    points = pd.DataFrame({"point": [7], "cluster": [0], "tone": ["negative"]})
    point_texts = pd.DataFrame({"point": 7, "row": range(19)})
    counts = [("cluster", cluster, measure, 10) for cluster in range(3) for measure in ("mentions", "negative")]
    overall = pd.DataFrame([*counts, ("point", 7, "mentions", 19)], columns=["kind", "id", "measure", "count"])
    coverage = point_coverage(mentions, points, point_texts)
    lines = list_lines(names | {("point", 7): "The wifi was slow"}, overall, points, True, coverage)
    assert lines.loc[lines["ranked_in"] == TO_FIX, "name"].tolist() == ["parking", "The wifi was slow"]
