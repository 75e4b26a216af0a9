"""All that there is to check on an NVIDIA GPU, ending in a table. `make gpu` runs it.

    python benchmarks/gpu.py MIRROR [--model FOLDER] [--tone FOLDER] [--titles titles.parquet] [--rehearse]

MIRROR holds googlenews/ and tweet/. For a machine with no network, --model is the folder of the default encoder and
--tone that of the default tone classifier. The titles are those of scale.py.
--rehearse needs no GPU: it runs the same code on CPU tensors and a few texts, so its times mean nothing.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import huggingface_hub.constants
import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

import shoal
from labelled import read_labelled
from process import run_shoal
from shoal import device
from shoal.evaluation.scores import accuracy, score
from shoal.methods.arl.kernel import NumbaTrainer
from shoal.methods.arl.method import starting_vectors
from shoal.methods.arl.reference import TorchTrainer
from shoal.methods.arl.rule import Rule, plan_epoch
from shoal.methods.contract import Features, Problem
from shoal.methods.fitting import fit_corpus
from shoal.methods.registry import METHODS, get_method
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.topics.tone.reading import load_tone_model
from shoal.vectors.geometry import quantise
from shoal.vectors.settings import Word2VecSettings
from shoal.vectors.transformer.hub import COMMITS, ENGLISH, ENGLISH_TONE, model_folder
from shoal.vectors.transformer.model import load_transformer
from shoal.vectors.word2vec import train_word2vec

BRIEF = {"steps": 100, "pretrain_steps": 100, "epochs": 5}  # so that the CPU's side fits in the eight minutes
SEEDS, EPOCHS = 10, 2
Value = TypeVar("Value")


class Row(NamedTuple):
    what: str
    found: str
    verdict: str = ""  # A check passes or fails; a target for speed is met or missed.


def timed(work: Callable[[], Value]) -> tuple[Value, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def check(holds: object) -> str:
    return "passes" if holds else "FAILS"


def target(is_met: object) -> str:
    return "met" if is_met else "missed"


def corpus(given: argparse.Namespace, name: str) -> tuple[list[str], np.ndarray]:
    return read_labelled(given.mirror, f"{name}:300" if given.rehearse else name)


def tests(given: argparse.Namespace) -> Iterator[Row]:
    chosen = ["-k", "laptop and not cuda"] if given.rehearse else ["-m", "cuda"]
    files = "tests/test_gpu.py", "tests/methods/test_arl.py"
    command = [sys.executable, "-m", "pytest", "-q", "--noconftest", *chosen, *files]  # conftest.py needs DVC.
    done = subprocess.run(command, env=os.environ | {"SHOAL_MIRROR": str(given.mirror)}, capture_output=True, text=True)
    print(done.stdout, done.stderr, file=sys.stderr)
    yield Row("The CUDA tests", done.stdout.strip().rpartition("\n")[2], check(done.returncode == 0))


def encoding(given: argparse.Namespace) -> Iterator[Row]:
    from sentence_transformers import SentenceTransformer

    texts = corpus(given, "googlenews")[0] * (1 if given.rehearse else 5)
    ours, peer = (
        load_transformer(ENGLISH, device.GPU),
        SentenceTransformer(str(model_folder(ENGLISH)), device=device.GPU),
    )
    for encoder in (ours, peer):
        encoder.encode(texts[:2000])
    (vectors, fast), (exact, slow) = (timed(partial(encoder.encode, texts)) for encoder in (ours, peer))
    yield Row("Encoding, against sentence-transformers", f"{slow / fast:.1f} times as fast", target(slow >= 3 * fast))
    least = (vectors * exact).sum(axis=1).min()
    yield Row("Its least cosine with full precision", f"{least:.5f}", check(least >= 0.998))


def tone(given: argparse.Namespace) -> Iterator[Row]:
    texts = corpus(given, "tweet")[0]
    on_cpu, on_gpu = (
        partial(load_tone_model(ENGLISH_TONE, where).leans, texts, lambda _: None) for where in ("cpu", device.GPU)
    )
    on_gpu()
    (expected, slow), (leans, fast) = timed(on_cpu), timed(on_gpu)
    agreed = np.mean(np.sign(leans) == np.sign(expected))
    found = f"the CPU's tone for {agreed:.1%}, {slow / fast:.1f} times as fast"
    yield Row("The tone classifier", found, check(agreed >= 0.98))


def briefing(given: argparse.Namespace) -> Iterator[Row]:
    """Names, parts, points, tone and codes all call a transformer. Each device makes a whole result."""
    texts, scores = corpus(given, "tweet")[0], {}
    with TemporaryDirectory() as folder:
        pd.DataFrame({"text": texts}).to_csv(file := Path(folder, "texts.csv"), index=False)
        (codebook := Path(folder, "codes.txt")).write_text("Sport\nPolitics\nEntertainment\nHealth\n")
        for where in ("cpu", "cpu" if given.rehearse else "cuda"):
            options = ["--set", f"device={where}", "--set", "describe.tone=true", "--codebook", codebook]
            run_shoal("cluster", file, *options, "--out", out := Path(folder, str(len(scores))))
            mentions, coded = (shoal.read(table, folder=out) for table in ("mentions", "codes"))
            scores[out] = mentions.groupby("row")["tone"].first(), coded.groupby("row")["code"].first()
    for what, expected, found in zip(("tone", "code"), *scores.values(), strict=True):
        agreed = expected.eq(found.reindex(expected.index)).mean()
        yield Row(f"A whole briefing: each text's {what}", f"the CPU's for {agreed:.1%}", check(agreed >= 0.9))


def methods(given: argparse.Namespace) -> Iterator[Row]:
    texts, labels = corpus(given, "tweet")
    vocabulary, tokens = preprocess(texts, PreprocessSettings())
    words, vectors = train_word2vec(tokens, Word2VecSettings()), quantise(load_transformer(ENGLISH).encode(texts))
    for name, method in ((name, get_method(name)) for name in METHODS):
        if "device" not in (fields := method.settings.model_fields):
            continue
        features = method.features(texts, vocabulary, tokens, vectors if method.needs_text_vectors else None)
        taught = np.where(np.arange(len(labels)) % 2, labels, -1) if method.needs_labels else None
        scored = np.arange(0, len(labels), 2 if method.needs_labels else 1)
        brief, runs = {key: 2 if given.rehearse else most for key, most in BRIEF.items() if key in fields}, []
        for where in ("cpu", "cuda", "cuda"):
            settings = method.settings(device=where, **brief)
            runs.append(timed(partial(fit_corpus, method, settings, features, len(set(labels)), [0], words, taught)))
        ((on_cpu,), slow), ((first,), _), ((again,), fast) = runs
        cpu, gpu = (accuracy(labels[scored], each.clusters[scored]) for each in (on_cpu, first))
        repeats = "repeats" if np.array_equal(first.confidence, again.confidence) else "does not repeat"
        found = f"ACC {gpu:.3f} (CPU {cpu:.3f}), {slow / fast:.1f} times as fast, {repeats}"
        yield Row(f"{name} on tweet", found, check(gpu > cpu - 0.05))


def arl(given: argparse.Namespace) -> Iterator[Row]:
    texts, labels = corpus(given, "googlenews")
    tokens, rule, rng = preprocess(texts, PreprocessSettings())[1], Rule(), np.random.default_rng(0)
    words, tokens = train_word2vec(tokens, Word2VecSettings()), tokens.take(tokens.distinct()[0])
    problem = Problem(Features(tokens), np.ones(len(tokens), "f4"), len(set(labels)), words)
    words, starts = starting_vectors(problem, 6.0, range(SEEDS), quick=True)
    start = tokens.ids, tokens.offsets, problem.weights, words, starts, rule
    plans = [[plan_epoch(rng, len(tokens), starts.shape[1:], rule) for _ in starts] for _ in range(1 + EPOCHS)]

    def train(trainer: NumbaTrainer | TorchTrainer) -> tuple[list[list[float]], float]:
        trainer.run_epoch(plans[0])
        with threadpool_limits(1):
            return timed(lambda: [trainer.run_epoch(epoch) for epoch in plans[1:]])

    slow, (losses, fast) = train(NumbaTrainer(*start))[1], train(TorchTrainer(*start, device.GPU))
    yield Row("Ten seeds of ARL-Adv", f"{fast / slow:.2f} of the kernel's time on one core", target(fast <= slow / 5))
    if not given.rehearse:
        replayed, fast = train(captured(TorchTrainer(*start, device.GPU)))
        found = (
            f"{fast / slow:.2f} of that time; the losses differ by {np.abs(np.subtract(losses, replayed)).max():.0e}"
        )
        yield Row("The same, as a CUDA graph", found, target(fast <= slow / 5))


def captured(trainer: TorchTrainer) -> TorchTrainer:
    """Its step becomes a CUDA graph. The steps that warm it up are undone."""
    adams = trainer.word_adam, trainer.cluster_adam
    state = [tensor for adam in adams for tensor in (adam.values, adam.mean, adam.square, adam.steps)]
    saved, graph, stream = [tensor.clone() for tensor in state], torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            trainer.step()
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph):
        trainer.step()
    for tensor, before in zip(state, saved, strict=True):
        tensor.copy_(before)
    trainer.step = graph.replay
    return trainer


def titles(given: argparse.Namespace) -> Iterator[Row]:
    if not given.titles:
        yield Row("Titles, from file to report", "not run: give TITLES")
        return
    sites = pd.read_parquet(given.titles, columns=["site"])["site"].factorize()[0]
    with TemporaryDirectory() as folder:
        options = ["-k", sites.max() + 1, "--set", f"device={'cpu' if given.rehearse else 'cuda'}"]
        cost = run_shoal("cluster", given.titles, "--text", "title", *options, "--out", out := Path(folder, "result"))
        nmi = score(sites, pd.read_parquet(out / "assignments.parquet", columns=["cluster"])["cluster"])["nmi"]
    found = f"{cost}, NMI {nmi:.3f}"
    yield Row(f"{len(sites):,} titles, from file to report", found, target(cost.seconds <= 180 and nmi > 0.411))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--tone", type=Path)
    parser.add_argument("--titles", type=Path)
    parser.add_argument("--rehearse", action="store_true")
    given, rows = parser.parse_args(), []
    if given.rehearse:
        device.GPU = "cpu:0"
    device.resolve_device("cuda")
    with TemporaryDirectory() as cache:
        folders = {name: folder for name, folder in ((ENGLISH, given.model), (ENGLISH_TONE, given.tone)) if folder}
        for name, folder in folders.items():  # They stand in the hub's cache, here and in every child process.
            shutil.copytree(folder, Path(cache, f"models--{name.replace('/', '--')}/snapshots/{COMMITS[name]}"))
        if folders:
            huggingface_hub.constants.HF_HUB_CACHE = cache
            os.environ |= {"HF_HUB_CACHE": cache, "HF_HUB_OFFLINE": "1"}
        for part in (tests, encoding, tone, briefing, methods, titles, arl):  # A failed capture can spoil the rest.
            try:
                for row in part(given):
                    print(*row, sep=": ", file=sys.stderr, flush=True)
                    rows.append(row)
            except (Exception, SystemExit) as error:
                traceback.print_exc()
                rows.append(Row(part.__name__, repr(error)[:80], check(False)))
    print(
        "A rehearsal on CPU tensors" if given.rehearse else torch.cuda.get_device_name(), f"torch {torch.__version__}"
    )
    print(pd.DataFrame(rows).to_string(index=False))
    sys.exit(any(row.verdict == check(False) for row in rows))


if __name__ == "__main__":
    main()
