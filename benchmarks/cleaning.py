"""What cleaning wins back on wrapped texts, what it loses on plain ones, and what it costs.

    python benchmarks/cleaning.py MIRROR [--parts wrapped plain cost] [--seeds 3]

wrapped: banking77's test file in each kind of wrapper. plain: each benchmark corpus, with and without cleaning.
cost: the CPU time of cleaning, as a share of a whole `shoal cluster` of the same file without it.
"""

import argparse
import html
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score

from labelled import ELEVEN, HELD_OUT, features_of, read_labelled
from process import run_shoal
from shoal.arrays import Ints
from shoal.methods.blend.method import BLEND
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus
from shoal.text.cleaning import learn_cleaner
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.vectors.choice import choose_encoder
from shoal.vectors.settings import EncoderSettings, Word2VecSettings
from shoal.vectors.word2vec import train_word2vec

chance = random.Random(0)
pick = chance.choice

SIGNATURES = [
    "Mara Voss | Head of Purchasing | Northfield Timber\nOur yard is closed on public holidays.",
    "Ilya Brandt\nPractice Manager, Riverside Vets\nThink of the forests before you print this e-mail.",
    "Typed with two thumbs on a small screen",
    "Tom Okafor, Okafor & Sons\nThis e-mail is private. If it is not meant for you, tell us and delete it.",
]
EARLIER = ["Your parcel left our depot today.", "Tell us how we did in a short survey.", "We have reset your password."]


def name() -> str:
    first, last = ("".join(pick("bdklmnrst") + pick("aeiou") for _ in range(3)).title() for _ in range(2))
    return f"{first} {last}"


def day() -> str:
    return f"{chance.randint(1, 28):02}/03/2024"


def clock() -> str:
    return f"{chance.randint(0, 23):02}:{chance.randint(0, 59):02}"


WRAPPERS: dict[str, Callable[[str], str]] = {
    "none": str,
    "four signatures": lambda text: f"Good day to you\n\n{text}\n\n{pick(SIGNATURES)}",
    "the same, on one line": lambda text: " ".join(f"{text} {pick(SIGNATURES)}".split()),
    "everyone's own name": lambda text: f"Dear {name()},\n{text}\n\nKind regards,\n{name()}\n{name()} Ltd",
    "quoted replies": lambda text: pick(
        [
            f"{text}\n\nOn {day()} at {clock()}, {name()} <help@example.com> wrote:\n> {pick(EARLIER)}",
            f"{text}\n\nFrom: help@example.com\nSent: {day()} {clock()}\nSubject: News\n\n{pick(EARLIER)}",
        ]
    ),
    "HTML": lambda text: pick(
        [
            '<div dir="ltr"><span style="color:#222">{}</span><br></div>',
            "<html><head><style>td {{font-family: Arial}}</style></head><body><table><tr><td>{}</td></tr></table>",
        ]
    ).format(html.escape(text)),
    "Jira": lambda text: pick(
        [
            f"h3. Details\n{text}\n!image-{chance.randint(1, 99)}.png|width=300!",
            f"{{panel:title=Ask}}{text}{{panel}} [~ivo]",
        ]
    ),
    "Markdown": lambda text: pick(
        [
            f"### What happened?\n{text}\n\n- [x] I read the [guide](https://example.com)",
            f"**Question:** {text}",
        ]
    ),
    "emoji codes": lambda text: (
        f"<@U0{chance.randint(100, 999)}> {text} {pick([':eyes:', ':thinking_face:', ':sob:'])}"
    ),
    "stamps": lambda text: pick([f"[{day()}, {clock()}] {name()}: {text}", f"{name()} ({clock()}): {text}"]),
    "a form": lambda text: (
        f"Request {chance.randint(1, 10**5)} came in through the {pick(['web', 'mobile', 'branch'])} form, and waits "
        f"for an agent of the second line.\nPriority: {pick(['low', 'high'])}\nMessage: {text}"
    ),
}


def uncleaned(texts: list[str], cleaned: Features, changed: list[int]) -> Features:
    """Only the texts that cleaning changed are encoded again."""
    vocabulary, tokens = preprocess(texts, PreprocessSettings(clean=False))
    words, vectors = partial(train_word2vec, tokens, Word2VecSettings()), np.array(cleaned.vectors)
    encoder, _ = choose_encoder(EncoderSettings(), words, vocabulary, tokens)
    vectors[changed] = encoder.encode([texts[row] for row in changed])[1]
    return Features(tokens, vectors=vectors)


def ami(features: Features, labels: Ints, seeds: int) -> float:
    outcomes = fit_corpus(BLEND, BLEND.settings(), features, len(set(labels)), range(seeds))
    return float(np.mean([adjusted_mutual_info_score(labels, outcome.clusters) for outcome in outcomes]))


def seconds_to_clean(texts: list[str]) -> float:
    started = time.process_time()
    list(map(learn_cleaner(texts, len(texts)), texts))
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--parts", nargs="+", default=["wrapped", "plain", "cost"])
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    texts, labels = read_labelled(given.mirror, "banking77")
    for kind, wrap in WRAPPERS.items() if "wrapped" in given.parts else ():
        print(f"{kind}: AMI {ami(features_of(list(map(wrap, texts))), labels, given.seeds):.3f}", flush=True)
    for corpus in ELEVEN + HELD_OUT if "plain" in given.parts else ():
        texts, labels = read_labelled(given.mirror, corpus)
        cleaner = learn_cleaner(texts, len(texts))
        if changed := [row for row, text in enumerate(texts) if cleaner(text) != text]:
            cleaned = features_of(texts)
            before, after = (ami(each, labels, given.seeds) for each in (uncleaned(texts, cleaned, changed), cleaned))
            print(f"{corpus}: {len(changed):,} texts change, and AMI goes from {before:.3f} to {after:.3f}", flush=True)
        else:
            print(f"{corpus}: no text changes", flush=True)
    costs = [("googlenews", "none"), *(("banking77", kind) for kind in WRAPPERS)]
    for corpus, kind in costs if "cost" in given.parts else ():
        texts = list(map(WRAPPERS[kind], read_labelled(given.mirror, corpus)[0]))
        with TemporaryDirectory() as folder:
            pd.DataFrame({"text": texts}).to_csv(file := Path(folder, "texts.csv"), index=False)
            whole = run_shoal("cluster", file, "--set", "preprocess.clean=false", "--out", Path(folder, "result")).cpu
        print(f"{corpus}, wrapped in {kind}: {seconds_to_clean(texts) / whole:.1%} of {whole:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
