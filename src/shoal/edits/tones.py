"""Let the tones that people gave to some texts correct those of all the texts that are like them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shoal.arrays import Floats, Int8s
from shoal.topics.distinct import batches
from shoal.topics.settings import TONES
from shoal.vectors.geometry import unit

# How fast the kernel falls as the cosine does. People correct only mistakes, so a wider one overturns right answers.
KERNEL_SHARPNESS = 7
RIDGE = 0.3
MAX_TRAINING_TEXTS = 4000


def correct_tones(mentions: pd.DataFrame, given: Mapping[int, str], vectors: Int8s | None) -> pd.DataFrame:
    """Correct the tones of raw mentions by those that people have `given` to some rows.

    Those rows get their given tone. Kernel ridge regression on the model's errors there adjusts all the others.
    """
    rows, lean = mentions["row"].to_numpy(int), mentions["lean"].to_numpy(float)
    tones = mentions["tone"].to_numpy(object)
    if vectors is not None and "neutral" in mentions:  # Format 1 has no probabilities to correct.
        neutral = mentions["neutral"].to_numpy(float)
        probabilities = np.column_stack([(1 - neutral - lean) / 2, neutral, (1 - neutral + lean) / 2])
        predicted = pd.DataFrame(probabilities).groupby(rows).mean().reindex(list(given)).dropna()[:MAX_TRAINING_TEXTS]
        errors = np.eye(len(TONES))[[TONES.index(given[row]) for row in predicted.index]] - predicted.to_numpy()
        training = vectors[predicted.index]
        duals = np.linalg.solve(_kernel(training, training) + RIDGE * np.eye(len(training)), errors)
        probabilities += np.concatenate([_kernel(vectors[batch], training) @ duals for batch in batches(rows)])
        tones = np.array(TONES, object)[probabilities.argmax(axis=1)]
        lean = (probabilities[:, 2] - probabilities[:, 0]).clip(-1, 1)
    return mentions.assign(tone=mentions["row"].map(given).fillna(pd.Series(tones, mentions.index)), lean=lean)


def _kernel(left: Int8s, right: Int8s) -> Floats:
    return np.asarray(np.exp(KERNEL_SHARPNESS * (unit(left.astype(np.float32)) @ unit(right.astype(np.float32)).T - 1)))
