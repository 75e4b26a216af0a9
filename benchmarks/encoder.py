"""Compare Shoal's sentence encoder with sentence-transformers on the CPU, for speed and for agreement.

    python benchmarks/encoder.py titles.parquet [--column title] [--texts 1500] [--model NAME] [--threads 1]

FILE is Parquet, or has a text on each line. The two take turns, so that a busy machine slows both alike.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from sentence_transformers import SentenceTransformer

from shoal.vectors.transformer.hub import ENGLISH, model_folder
from shoal.vectors.transformer.model import load_transformer

TEXTS_IN_TURN = 750
COLD_START = "import sys, shoal.vectors.transformer.model as m; m.load_transformer(sys.argv[1]).encode(['text'])"


def sample(file: Path, column: str, size: int) -> list[str]:
    if file.suffix == ".parquet":
        texts = pq.read_table(file, columns=[column])[column].drop_null()
    else:
        texts = pa.array(file.read_text(encoding="utf-8").splitlines())
    return texts.take(np.random.default_rng(0).permutation(len(texts))[:size]).to_pylist()


def cold_start(name: str) -> float:
    """The CPU seconds from a new process to its first vector."""
    before = os.times()
    subprocess.run([sys.executable, "-c", COLD_START, name], check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--column", default="title")
    parser.add_argument("--texts", type=int, default=1500)
    parser.add_argument("--model", default=ENGLISH)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()

    texts = sample(arguments.file, arguments.column, arguments.texts)
    ours, peer = (
        load_transformer(arguments.model),
        SentenceTransformer(str(model_folder(arguments.model)), device="cpu"),
    )
    ours.threads = arguments.threads
    torch.set_num_threads(arguments.threads)
    sides = {"shoal": ours.encode, "sentence-transformers": lambda some: peer.encode(some, normalize_embeddings=True)}
    for encode in sides.values():
        encode(texts[:32])

    vectors, seconds = {name: [] for name in sides}, {name: np.zeros(2) for name in sides}
    for start in range(0, len(texts), TEXTS_IN_TURN):
        for name, encode in sides.items():
            started = np.array([time.process_time(), time.perf_counter()])
            vectors[name].extend(encode(texts[start : start + TEXTS_IN_TURN]))
            seconds[name] += [time.process_time(), time.perf_counter()] - started

    print(f"{len(texts):,} texts, {arguments.model}, threads: {arguments.threads}")
    for clock, fast, slow in zip(
        ("CPU", "wall-clock"), *(len(texts) / spent for spent in seconds.values()), strict=True
    ):
        print(f"Texts a {clock} second: shoal {fast:.0f}, sentence-transformers {slow:.0f}. Ratio: {fast / slow:.1f}")
    cosines = np.multiply(*vectors.values()).sum(axis=1)
    print(f"Cosine: mean {cosines.mean():.4f}, least {cosines.min():.4f}, below .99: {(cosines < 0.99).sum()}")
    print(f"From a new process to the first vector: {cold_start(arguments.model):.2f} CPU seconds")


if __name__ == "__main__":
    main()
