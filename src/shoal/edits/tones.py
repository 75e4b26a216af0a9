"""Let the tones that people gave to some texts correct those of all the texts that are like them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shoal.arrays import Floats, Int8s
from shoal.topics.distinct import blocks
from shoal.topics.settings import TONES
from shoal.vectors.geometry import unit

SHARPNESS, RIDGE, MAX_TAUGHT = 3, 0.3, 4000  # of the kernel; texts


def teach_tones(mentions: pd.DataFrame, given: Mapping[int, str], vectors: Int8s | None) -> pd.DataFrame:
    """`mentions` are raw, and `given` has a tone by row. Kernel ridge regression fits what the model got wrong."""
    rows, lean = mentions["row"].to_numpy(int), mentions["lean"].to_numpy(float)
    tones = mentions["tone"].to_numpy(object)
    if vectors is not None and "neutral" in mentions:  # Format 1 has no chances to correct.
        neutral = mentions["neutral"].to_numpy(float)
        chances = np.column_stack([(1 - neutral - lean) / 2, neutral, (1 - neutral + lean) / 2])
        judged = pd.DataFrame(chances).groupby(rows).mean().reindex(list(given)).dropna()[:MAX_TAUGHT]
        errors = np.eye(len(TONES))[[TONES.index(given[row]) for row in judged.index]] - judged.to_numpy()
        taught = vectors[judged.index]
        duals = np.linalg.solve(_kernel(taught, taught) + RIDGE * np.eye(len(taught)), errors)
        chances += np.concatenate([_kernel(vectors[block], taught) @ duals for block in blocks(rows)])
        tones, lean = np.array(TONES, object)[chances.argmax(axis=1)], (chances[:, 2] - chances[:, 0]).clip(-1, 1)
    return mentions.assign(tone=mentions["row"].map(given).fillna(pd.Series(tones, mentions.index)), lean=lean)


def _kernel(left: Int8s, right: Int8s) -> Floats:
    return np.asarray(np.exp(SHARPNESS * (unit(left.astype(np.float32)) @ unit(right.astype(np.float32)).T - 1)))
