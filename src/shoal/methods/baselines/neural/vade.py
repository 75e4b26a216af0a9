"""VaDE: a variational autoencoder for TF-IDF, with one Gaussian for each cluster (Jiang et al., IJCAI 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from shoal.arrays import Floats
from shoal.methods.baselines.neural.network import AutoencoderSettings, CommonWordsModel, common_words, in_blocks
from shoal.methods.contract import Features, Fit, Method, Problem


class VadeSettings(AutoencoderSettings):
    """The settings of `vade`."""

    vocabulary: PositiveInt = 2000
    """How many of the commonest words the network reads."""
    dimensions: PositiveInt = 40
    """The size of the encoder's output, in which the texts are clustered."""
    steps: NonNegativeInt = 1500
    """The most steps of the second phase, which trains the encoder and the clusters together. 0 skips it."""
    learning_rate: PositiveFloat = 0.001
    """The optimiser's step size in the second phase, after pretraining."""


@dataclass(frozen=True)
class VadeModel(CommonWordsModel):
    """A fitted VaDE: an encoder, and a Gaussian for each cluster.

    Beside its centre, a cluster has `log_variances`, and `logits`: the log of its share, up to a constant.
    """

    def scores(self, features: Features) -> Floats:
        """The log joint probability, log p(z, c), at the text's mean code (eq. 16), divided by the dimensions.

        Without that division, nearly every text would look certain.
        """
        centres, log_variances = self.arrays["centres"], self.arrays["log_variances"]
        precisions = np.exp(-log_variances)
        distances = in_blocks(
            lambda codes: np.square(codes) @ precisions.T - 2 * codes @ (centres * precisions).T,
            self.text_vectors(features),
        )
        offsets = (np.square(centres) * precisions + log_variances).sum(axis=1)
        return np.asarray((self.arrays["logits"] - (distances + offsets) / 2) / centres.shape[1])


def fit(problem: Problem, settings: VadeSettings, seeds: Sequence[int]) -> list[Fit]:
    from shoal.methods.baselines.neural.autoencoder import VariationalTraining, fit_embedding

    reader = VadeModel(common_words(problem.features.tokens.counts, settings.vocabulary))
    return fit_embedding("VaDE", reader, VariationalTraining, problem, settings, seeds)


VADE = Method(VadeSettings, VadeModel, fit)
