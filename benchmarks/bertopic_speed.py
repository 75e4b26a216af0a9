"""From a cold process to written assignments on googlenews: `shoal cluster` and BERTopic, each as it comes.

    pip install bertopic
    python benchmarks/bertopic_speed.py MIRROR

Shoal also writes its model and its report in that time. Run it twice, so that the encoder's download is left out.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from process import run_python, run_shoal

PEER = """
import sys
import pandas as pd
from bertopic import BERTopic

table = pd.read_json(sys.argv[1], lines=True)
table.assign(cluster=BERTopic().fit_transform(table["textCleaned"].tolist())[0]).to_csv(sys.argv[2])
"""

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        news = Path(scratch, "news.jsonl")
        news.write_bytes(Path(sys.argv[1], "googlenews/News").read_bytes())
        ours = run_shoal("cluster", news, "--text", "textCleaned", "--out", Path(scratch, "result"))
        theirs = run_python("-c", PEER, news, Path(scratch, "topics.csv"))
    print(f"Shoal: {ours}. BERTopic: {theirs}.")
    print(f"BERTopic takes {theirs.times(ours)}, and {theirs.gib / ours.gib:.1f} times the memory.")
