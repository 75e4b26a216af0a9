"""The coder beside the plain cosine and logistic regression, on the same vectors, with one set of defaults.

    python benchmarks/codebooks.py MIRROR [--parts names partial praise examples coded proposals memory] [--draws 5]

names: from all the codes' names alone, the accuracy with one code a text, and micro F1 with any number.
partial: five codes drawn at random, 4 x `--draws` times, by their names: the count over the truth, and the recall.
praise: how many patients' comments that the staff rated as praise, and as complaints, get a code for long waits.
examples: with coded rows from banking77's training file, evenly and not.
coded: micro F1 on the other texts with 300 drawn at random, and the counts' intervals beside Wilson's from those 300.
proposals: how many of the intents that a codebook lacks fill most of a proposed cluster.
memory: `shoal assign` with a coder, on 100,000 titles and on a million. Word vectors stand in for the slow encoder.
"""

import argparse
import warnings
from dataclasses import asdict, dataclass
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from coded import Codes, read_airlines, read_coded, read_patients
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from labelled import features_of
from process import run_shoal
from shoal.arrays import Bools, Int8s, Ints
from shoal.coding.codebook import Codebook, entries_of
from shoal.coding.coder import fit_coder
from shoal.coding.people import CodedRow
from shoal.coding.proposals import propose_codes
from shoal.coding.tables import batch_tables, given_codes
from shoal.counting.codes import checks_of, count_codes
from shoal.counting.people import People
from shoal.methods.blend.method import BLEND
from shoal.methods.fitting import fit_corpus
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import Vocabulary, preprocess
from shoal.vectors.choice import choose_encoder
from shoal.vectors.encoder import Encoder
from shoal.vectors.geometry import unit
from shoal.vectors.settings import EncoderSettings

CODED, MIN_CODE_TEXTS, PATIENTS = 300, 20, 5000
NOTHING = np.zeros(0, int)


@dataclass(frozen=True)
class Corpus:
    texts: list[str]
    vectors: Int8s
    names: list[str]
    truth: Bools  # (texts, codes)
    vocabulary: Vocabulary
    encoder: Encoder


def read(mirror: Path, corpus: str) -> tuple[list[str], Codes]:
    if corpus == "banking77":
        table = pd.read_csv(mirror / "banking77/test.csv").set_axis(["text", "code"], axis=1)
    elif corpus == "airlines":
        table = read_airlines(mirror).rename(columns={"negativereason": "code"}).dropna(subset="code")
    elif corpus.endswith("_intent"):
        table = pd.read_json(mirror / f"clusterllm/{corpus}.jsonl", lines=True).set_axis(["", "text", "code"], axis=1)
    else:
        return read_coded(mirror, corpus)
    return table["text"].tolist(), [frozenset([code]) for code in table["code"]]


@cache
def load(mirror: Path, corpus: str) -> Corpus:
    texts, codes = read(mirror, corpus)
    vocabulary, tokens = preprocess(texts, PreprocessSettings())
    sizes = pd.Series([code for own in codes for code in own]).value_counts().sort_index()
    names = sizes.index[sizes >= (MIN_CODE_TEXTS if corpus == "patients" else 1)].tolist()
    rows = np.random.default_rng(0).permutation(len(texts))[: PATIENTS if corpus == "patients" else None]
    truth = np.array([[name in codes[row] for name in names] for row in rows])
    encoder = choose_encoder(EncoderSettings(), np.array, vocabulary, tokens)[0]
    cleaned = [vocabulary.cleaner(texts[row]) for row in rows]
    return Corpus(cleaned, features_of(texts).vectors[rows], names, truth, vocabulary, encoder)


def code(
    corpus: Corpus, coded: Ints, per_text: str, entries: list | None = None
) -> tuple[Bools, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The codes that the model gives, the counts, and the two tables from which codes are proposed."""
    codebook = Codebook.of(entries_of(entries or corpus.names, ""), "")
    given = {row: CodedRow(np.flatnonzero(corpus.truth[row]).tolist(), is_drawn=True) for row in coded.tolist()}

    def fetch(rows: Ints) -> tuple[list[str], Int8s]:
        return [corpus.texts[row] for row in rows], corpus.vectors[rows]

    fit = fit_coder(codebook, corpus.vocabulary, corpus.encoder, len(corpus.texts), fetch, given, per_text)
    found = fit.code(0, corpus.texts, corpus.vectors)
    raw, fits = batch_tables(0, found, fit.coded)
    people, codes = People.of(np.arange(len(fits)), np.ones(len(fits), bool)), asdict(codebook)["codes"]
    counts = count_codes(people, raw, checks_of(fits["coded"], fit.unchecked, codes), codes)[0]
    return found.given, counts, fits, given_codes(raw, codebook.names)


def directions(vectors: Int8s) -> np.ndarray:
    return unit(vectors.astype(np.float32))


def names(mirror: Path, _: int) -> None:
    for name in ("banking77", "massive_intent", "mtop_intent", "airlines"):
        corpus = load(mirror, name)
        wordings = corpus.encoder.encode([each.replace("_", " ") for each in corpus.names])[1]
        nearest, truth = (
            (directions(corpus.vectors) @ directions(wordings).T).argmax(axis=1),
            corpus.truth.argmax(axis=1),
        )
        ours = code(corpus, NOTHING, "one")[0].argmax(axis=1)
        f1 = f1_score(corpus.truth, code(corpus, NOTHING, "auto")[0], average="micro")
        print(f"{name}: {np.mean(ours == truth):.3f}; cosine {np.mean(nearest == truth):.3f}. F1 {f1:.3f}", flush=True)


def partial(mirror: Path, draws: int) -> None:
    rows = []
    for name, seed in product(("banking77", "massive_intent", "airlines"), range(4 * draws)):
        corpus = load(mirror, name)
        places = np.random.default_rng(seed).permutation(len(corpus.names))[:5]
        found, truth = code(corpus, NOTHING, "auto", [corpus.names[at] for at in places])[0], corpus.truth[:, places]
        counts, hits = (each.sum(axis=0) / truth.sum(axis=0) for each in (found, found & truth))
        rows.append(pd.DataFrame({"corpus": name, "count over truth": counts, "recall": hits}))
    table = pd.concat(rows)
    print(
        pd.concat([table, table.assign(corpus="all three")]).groupby("corpus", sort=False).median().round(2), flush=True
    )


def praise(mirror: Path, _: int) -> None:
    corpus, rated = load(mirror, "patients"), read_patients(mirror)
    ratings = pd.to_numeric(rated["criticality"], errors="coerce").groupby(
        rated["feedback"].map(corpus.vocabulary.cleaner)
    )
    codebook = [{"name": "Waiting", "description": "Long waits for transport or an appointment"}, "Food", "Parking"]
    given = ratings.mean()[corpus.texts].to_numpy()[code(corpus, NOTHING, "auto", codebook)[0][:, 0]]
    print(f"Waiting: {np.sum(given > 0)} that praise, and {np.sum(given < 0)} that complain", flush=True)


def examples(mirror: Path, draws: int) -> None:
    corpus, train = load(mirror, "banking77"), pd.read_csv(mirror / "banking77/train.csv")
    picks = {
        **{f"{n} of each code": lambda rows, n=n: rows.groupby("category").head(n) for n in (1, 5, 20)},
        **{f"{n} at random": lambda rows, n=n: rows[:n] for n in (50, 152)},
        "15 of each of ten codes": lambda rows: (
            rows[rows["category"].isin(rows["category"].unique()[:10])].groupby("category").head(15)
        ),
    }
    for title, pick in picks.items():
        scores = []
        for seed in range(draws):
            rows, truth = pick(train.sample(frac=1, random_state=seed)), corpus.truth.argmax(axis=1)
            entries = [{"name": name, "examples": rows["text"][rows["category"] == name]} for name in corpus.names]
            vectors = directions(corpus.encoder.encode(rows["text"].tolist())[1])
            peer = LogisticRegression(C=100, max_iter=500).fit(vectors, rows["category"].map(corpus.names.index))
            found = code(corpus, NOTHING, "one", entries)[0].argmax(axis=1), peer.predict(directions(corpus.vectors))
            scores.append([np.mean(each == truth) for each in found])
        print("{}: {:.3f}; regression {:.3f}".format(title, *np.mean(scores, axis=0)), flush=True)


def regression(corpus: Corpus, coded: Ints) -> Bools:
    """One for each code, with classes balanced, which is much better here than without."""
    vectors, found = directions(corpus.vectors), np.zeros(corpus.truth.shape, bool)
    for place in np.flatnonzero(corpus.truth[coded].any(axis=0)):
        peer = LogisticRegression(C=10, class_weight="balanced").fit(vectors[coded], corpus.truth[coded, place])
        found[:, place] = peer.predict(vectors)
    return found


def coded(mirror: Path, draws: int) -> None:
    for name in ("nlupp", "patients", "anes"):
        corpus, scores = load(mirror, name), []
        texts, totals = len(corpus.texts), corpus.truth.sum(axis=0)
        for seed in range(draws):
            drawn, rest = np.split(np.random.default_rng(seed + 1).permutation(texts), [CODED])
            ours, counts = code(corpus, drawn, "several")[:2]
            f1 = [
                f1_score(corpus.truth[rest], each[rest], average="micro") for each in (ours, regression(corpus, drawn))
            ]
            share, size = corpus.truth[drawn].mean(axis=0), CODED * (texts - 1) / (texts - CODED)
            wilson = texts * 2 * 1.96 * np.sqrt(share * (1 - share) / size + 0.96 / size**2) / (1 + 3.84 / size)
            large, width = totals >= MIN_CODE_TEXTS, (counts["high"] - counts["low"]).fillna(pd.Series(wilson))
            holds = (counts["low"] <= totals) & (totals <= counts["high"])  # No interval is a miss.
            scores.append(
                [
                    *f1,
                    holds[large].mean(),
                    holds[large & counts["low"].notna()].mean(),
                    width[large].mean() / wilson[large].mean(),
                ]
            )
        summary = "{}: F1 {:.3f}; regression {:.3f}. Intervals hold {:.3f} ({:.3f} of those given), "
        summary += "at {:.2f} of Wilson's width."
        print(summary.format(name, *np.mean(scores, axis=0)), flush=True)


def proposals(mirror: Path, draws: int) -> None:
    for name in ("banking77", "massive_intent"):
        corpus, scores = load(mirror, name), []
        features, truth = features_of(read(mirror, name)[0]), corpus.truth.argmax(axis=1)
        clusters = fit_corpus(BLEND, BLEND.settings(), features, "auto", [0])[0].clusters
        clusters = clusters[np.random.default_rng(0).permutation(len(clusters))]
        for seed in range(draws):
            missing = np.random.default_rng(seed).permutation(len(corpus.names))[: len(corpus.names) // 4]
            _, _, fits, given = code(corpus, NOTHING, "auto", np.delete(corpus.names, missing).tolist())
            intents = [
                np.bincount(truth[clusters == one]).argmax() for one in propose_codes(clusters, fits, given)["cluster"]
            ]
            scores.append([np.isin(missing, intents).mean(), len(intents), np.isin(intents, missing).mean()])
        whole = len(propose_codes(clusters, *code(corpus, NOTHING, "auto")[2:]))
        summary = "{}: {:.2f} of the missing intents, in {:.0f} proposals, of which {:.2f} are of a missing one."
        print(
            summary.format(name, *np.mean(scores, axis=0)),
            f"With none missing: {whole} of {clusters.max() + 1} clusters.",
        )


def memory(mirror: Path, _: int) -> None:
    titles = pd.read_parquet(mirror / "stackexchange-titles/titles.parquet").sample(1_000_000, random_state=0)
    site = next(column for column in titles if column != "title")
    with TemporaryDirectory() as scratch:
        file, result = Path(scratch, "titles.parquet"), Path(scratch, "result")
        titles[:3000].to_parquet(file, index=False)
        run_shoal(
            "cluster", file, "--text", "title", "--coded", site, "--set", "encoder=none", "-k", 20, "--out", result
        )
        for size in (100_000, 1_000_000):
            titles[["title"]][:size].to_parquet(file, index=False)
            print(
                f"{size:,} texts: {run_shoal('assign', result, file, '--out', Path(scratch, 'coded.parquet'))}",
                flush=True,
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (names, partial, praise, examples, coded, proposals, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--draws", type=int, default=5)
    warnings.filterwarnings("ignore", "The number of unique classes")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.mirror, arguments.draws)
