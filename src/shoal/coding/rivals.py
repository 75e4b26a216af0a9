"""When a codebook covers only part of a corpus, the subjects that it lacks compete with its codes for the texts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from shoal.arrays import Floats
from shoal.coding.features import Points, Space
from shoal.coding.guess import GRAM_SHARE, NAME, self_train
from shoal.methods.centres import kmeans, membership, nearest_centres, renumber
from shoal.vectors.geometry import unit

MAX_SUBJECTS, TEXTS_A_SUBJECT = 120, 15
COVERED, RELATED = 0.75, 0.5  # a subject's likeness to a code, as a share of that of the code's best subject
PARTIAL, WHOLE = 0.35, 0.6  # shares of the texts in related subjects. Between the two, the rivals fade out.
RIVALRY, SHARPNESS = 0.35, 15
ALLOWANCE, TIGHT, LOOSENESS = 0.9, 0.56, 14  # Loose subjects are partly chance, so they take less from the codes.


@dataclass(frozen=True)
class Rivals:
    coverage: Floats  # (sample,): the chance that a text of the sample is about a code, and not about a rival
    rivalry: float
    allowance: float

    def penalty(self, near: sparse.csr_array) -> Floats:
        """(texts, 1), in log odds. `near` links each text to its neighbours in the sample."""
        return np.asarray(-self.rivalry * (near @ np.log(self.coverage + 1e-4)) - self.allowance)[:, None]


def find_rivals(
    space: Space, sample: Points, near: sparse.csr_array, names: Points, examples: Points, codes: Floats
) -> Rivals | None:
    """None if the codebook covers the corpus. `codes` is (examples, codes), with 0 or 1.

    The subjects are the sample's own k-means clusters, so that a refit of the run's clusters changes no code.
    """
    count = min(MAX_SUBJECTS, len(sample) // TEXTS_A_SUBJECT)
    if count < 2:
        return None
    centres = unit(kmeans(sample.vectors, np.ones(len(sample), np.float32), count, seed=0))
    subjects = renumber(nearest_centres(sample.vectors, centres))
    members, sizes = membership(subjects), np.bincount(subjects)
    anchors = space.mixed(NAME * names.sums(np.eye(len(names), dtype=np.float32)) + examples.sums(codes), GRAM_SHARE)
    likeness = members @ sample.times(anchors) / sizes[:, None]  # (subjects, codes)
    peaks = likeness.max(axis=0)
    related = sizes @ (likeness >= RELATED * peaks).any(axis=1) / len(sample)
    strength = float(np.clip((WHOLE - related) / (WHOLE - PARTIAL), 0, 1))
    if not strength:
        return None

    rivals = space.mixed(sample.sums(members.T.toarray()), GRAM_SHARE)
    tightness = (members @ sample.times(rivals)).diagonal() / sizes
    is_covered = (likeness >= COVERED * peaks).any(axis=1)
    # A centre is more like its texts than any name is. That alone must not win texts from the codes.
    rivals = rivals[:, ~is_covered] * np.float32(np.median(peaks) / max(np.median(tightness), 1e-6))
    chances = softmax(SHARPNESS * self_train(space, sample, near, np.hstack([anchors, rivals])), axis=1)
    allowance = ALLOWANCE + LOOSENESS * max(TIGHT - float(sizes @ tightness) / len(sample), 0)
    return Rivals(chances[:, : len(names)].sum(axis=1).astype(np.float32), strength * RIVALRY, strength * allowance)
