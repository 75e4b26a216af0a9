"""When a codebook covers only part of a corpus, the subjects that it lacks compete with its codes for the texts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from shoal.arrays import Floats
from shoal.coding.features import Space, TextFeatures
from shoal.coding.guess import GRAM_SHARE, NAME_WEIGHT, self_train
from shoal.methods.centres import kmeans, membership, nearest_centres, renumber
from shoal.vectors.geometry import unit

MAX_SUBJECTS = 120
TEXTS_PER_SUBJECT = 15
# These two are a subject's similarity to a code, as a share of the similarity of that code's best subject.
COVERED_RATIO = 0.75  # From here the code covers the subject, which is then not a rival.
RELATED_RATIO = 0.5  # From here the subject is related to the code.
# These two are shares of the texts that are in related subjects. Between them, the rivals fade out.
PARTIAL_CODEBOOK_SHARE = 0.35
FULL_CODEBOOK_SHARE = 0.6
PENALTY_WEIGHT = 0.35  # at the rivals' full strength
INVERSE_TEMPERATURE = 15  # of the softmax over codes and rivals
BASE_ALLOWANCE = 0.9  # log odds that are taken off every penalty
# Loose subjects are partly chance, so they take less from the codes: the allowance grows as tightness falls.
TIGHT_SIMILARITY = 0.56  # the mean similarity of texts to their subject's centre, below which it grows
ALLOWANCE_SLOPE = 14


@dataclass(frozen=True)
class Rivals:
    """A penalty on every code, for a text whose neighbours are about subjects that the codebook lacks."""

    coverage: Floats  # (sample,): the probability that a text of the sample is about a code, and not about a rival
    rivalry: float  # the penalty's weight
    allowance: float  # log odds that are taken off the penalty

    def penalty(self, near: sparse.csr_array) -> Floats:
        """What to subtract from each text's log odds: (texts, 1). `near` links it to its neighbours in the sample."""
        return np.asarray(-self.rivalry * (near @ np.log(self.coverage + 1e-4)) - self.allowance)[:, None]


def find_rivals(
    space: Space,
    sample: TextFeatures,
    near: sparse.csr_array,
    names: TextFeatures,
    examples: TextFeatures,
    codes: Floats,
) -> Rivals | None:
    """Find the subjects that no code covers, or return None if the codebook covers the corpus.

    The subjects are the sample's own k-means clusters, so that a refit of the run's clusters changes no code. `codes`
    is (examples, codes), with 0 or 1.
    """
    count = min(MAX_SUBJECTS, len(sample) // TEXTS_PER_SUBJECT)
    if count < 2:
        return None
    centres = unit(kmeans(sample.vectors, np.ones(len(sample), np.float32), count, seed=0))
    subjects = renumber(nearest_centres(sample.vectors, centres))
    members, sizes = membership(subjects), np.bincount(subjects)
    named = names.sums(np.eye(len(names), dtype=np.float32))
    anchors = space.mixed(NAME_WEIGHT * named + examples.sums(codes), GRAM_SHARE)
    similarity = members @ sample.times(anchors) / sizes[:, None]  # (subjects, codes)
    peaks = similarity.max(axis=0)
    related = sizes @ (similarity >= RELATED_RATIO * peaks).any(axis=1) / len(sample)
    strength = float(np.clip((FULL_CODEBOOK_SHARE - related) / (FULL_CODEBOOK_SHARE - PARTIAL_CODEBOOK_SHARE), 0, 1))
    if not strength:
        return None

    rivals = space.mixed(sample.sums(members.T.toarray()), GRAM_SHARE)
    tightness = (members @ sample.times(rivals)).diagonal() / sizes
    is_covered = (similarity >= COVERED_RATIO * peaks).any(axis=1)
    # A centre is more like its texts than any name is. That alone must not win texts from the codes.
    rivals = rivals[:, ~is_covered] * np.float32(np.median(peaks) / max(np.median(tightness), 1e-6))
    probabilities = softmax(INVERSE_TEMPERATURE * self_train(space, sample, near, np.hstack([anchors, rivals])), axis=1)
    allowance = BASE_ALLOWANCE + ALLOWANCE_SLOPE * max(TIGHT_SIMILARITY - float(sizes @ tightness) / len(sample), 0)
    coverage = probabilities[:, : len(names)].sum(axis=1).astype(np.float32)
    return Rivals(coverage, strength * PENALTY_WEIGHT, strength * allowance)
