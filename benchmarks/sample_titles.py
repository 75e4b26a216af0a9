"""Write a random sample of a Parquet file of Stack Exchange titles as a corpus that the pipeline can read.

python benchmarks/sample_titles.py titles.parquet 137000 data/raw/titles
"""

import sys
from pathlib import Path

import pandas as pd

if __name__ == "__main__":
    source, size, folder = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    sample = pd.read_parquet(source).sample(size, random_state=0)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "title_StackOverflow.txt").write_text("".join(" ".join(t.split()) + "\n" for t in sample["title"]))
    (folder / "label_StackOverflow.txt").write_text("".join(f"{site}\n" for site in sample["site"]))
