"""Cost against size, on a Parquet file of Stack Exchange titles with the columns title and site.

    python benchmarks/scale.py titles.parquet [--parts blend peer arl_adv]

blend, arl_adv: `shoal cluster` from file to report, on a random tenth and on all. The sites give k and the NMI.
peer: sentence-transformers with MiniBatchKMeans, on the tenth.
arl_adv also runs `shoal assign` on the tenth and on all.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from process import Cost, run_python, run_shoal

K = 171

# Each runs in a process of its own: a child's peak memory would start from this one's.
SAMPLE = """
import sys
import pandas as pd

pd.read_parquet(sys.argv[1]).sample(frac=0.1, random_state=0).to_parquet(sys.argv[2], index=False)
"""
PEER = """
import sys
import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.cluster import MiniBatchKMeans

table = pd.read_parquet(sys.argv[1])
vectors = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(table["title"].tolist(), batch_size=64)
kmeans = MiniBatchKMeans(int(sys.argv[3]), batch_size=4096, random_state=0)
table.assign(cluster=kmeans.fit_predict(vectors)).to_parquet(sys.argv[2])
"""
SCORE = """
import sys
import pandas as pd
from shoal.evaluation.scores import score

sites, clusters = pd.read_parquet(sys.argv[1])["site"].factorize()[0], pd.read_parquet(sys.argv[2])["cluster"]
print(" ", *(f"{name} {value:.3f}" for name, value in score(sites, clusters).items()))
"""


def cluster(method: str, titles: Path, out: Path) -> Cost:
    cost = run_shoal("cluster", titles, "--text", "title", "--label", "site", "-k", K, "--method", method, "--out", out)
    print(f"{method} on {titles.name}: {cost}", flush=True)
    run_python("-c", SCORE, titles, out / "assignments.parquet")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("titles", type=Path)
    parser.add_argument("--parts", nargs="+", default=["blend", "peer", "arl_adv"])
    arguments, costs = parser.parse_args(), {}
    with TemporaryDirectory() as folder:
        tenth, assigned = Path(folder, "tenth.parquet"), Path(folder, "assigned.parquet")
        run_python("-c", SAMPLE, arguments.titles, tenth)
        for part in arguments.parts:
            if part == "peer":
                cost = run_python("-c", PEER, tenth, assigned, K)
                ratio = f". Against blend: {cost.times(costs['blend'])}" if "blend" in costs else ""
                print(f"The peer on {tenth.name}: {cost}{ratio}", flush=True)
                run_python("-c", SCORE, tenth, assigned)
                continue
            out = Path(folder, part)
            costs[part] = cluster(part, tenth, out)
            print(f"  {cluster(part, arguments.titles, out).times(costs[part])}", flush=True)
            for titles in (tenth, arguments.titles) if part == "arl_adv" else ():
                print(f"assign on {titles.name}: {run_shoal('assign', out, titles, '--out', assigned)}", flush=True)


if __name__ == "__main__":
    main()
