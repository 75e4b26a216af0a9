"""Train the heads that read a tone from a sentence vector, and write them into the package.

    python training/tone_heads.py MIRROR

Each head is a logistic regression for one of the default encoders. It learns from Reddit comments that people labelled
(GoEmotions, Demszky et al. 2020; Apache 2.0), and from the model-labelled feedback in tone_examples.yaml.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from sklearn.linear_model import LogisticRegression

from shoal.store.weights import write_arrays
from shoal.text.words import plain_text
from shoal.topics.settings import TONES
from shoal.topics.tone.head import HEADS
from shoal.vectors.transformer.hub import ENGLISH, MULTILINGUAL
from shoal.vectors.transformer.model import load_transformer

COMMENTS = 4000
COMMENT_WEIGHT, EXAMPLE_WEIGHT = 0.3, 5.0
INVERSE_PENALTY = {ENGLISH: 0.5, MULTILINGUAL: 0.8}


def read_lessons(mirror: Path) -> pd.DataFrame:
    """Each `text`, `tone` and `weight`. The three tones weigh the same in all, so that a head has no prior."""
    labels = (mirror / "goemotions/labels.txt").read_text().replace("ambiguous", "neutral").split()
    comments = pd.read_csv(mirror / "goemotions/train.tsv", sep="\t", names=["text", "labels", "id"])
    comments = comments.sample(COMMENTS, random_state=0)
    comments["tone"] = comments["labels"].map({str(number): label for number, label in enumerate(labels)})
    written = YAML(typ="base").load(Path(__file__).with_name("tone_examples.yaml"))
    examples = pd.DataFrame([(text, tone) for tone in TONES for text in written[tone]], columns=["text", "tone"])
    lessons = pd.concat([examples.assign(weight=EXAMPLE_WEIGHT), comments.dropna().assign(weight=COMMENT_WEIGHT)])
    of_tone = lessons.groupby("tone")["weight"].transform("sum")
    return lessons.assign(weight=lessons["weight"] * lessons["weight"].sum() / len(TONES) / of_tone)


if __name__ == "__main__":
    lessons, heads = read_lessons(Path(sys.argv[1])), {}
    for encoder, inverse_penalty in INVERSE_PENALTY.items():
        vectors = load_transformer(encoder).encode([plain_text(text) for text in lessons["text"]])
        fitted = LogisticRegression(C=inverse_penalty, max_iter=500).fit(vectors, lessons["tone"], lessons["weight"])
        heads[encoder] = np.vstack([fitted.coef_.T, fitted.intercept_]).astype(np.float32)
    write_arrays(heads, HEADS)
