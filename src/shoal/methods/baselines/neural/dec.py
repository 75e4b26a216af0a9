"""DEC: self-training of an autoencoder's codes for TF-IDF (Xie, Girshick and Farhadi, ICML 2016)."""

from collections.abc import Sequence

from pydantic import PositiveInt

from shoal.methods.baselines.neural.embedding import CommonWordsModel, SelfTrainingSettings, common_words
from shoal.methods.contract import Fit, Method, Problem


class DecSettings(SelfTrainingSettings):
    vocabulary: PositiveInt = 2000  # the commonest words


def fit(problem: Problem, settings: DecSettings, seeds: Sequence[int]) -> list[Fit]:
    from shoal.methods.baselines.neural.autoencoder import fit_embedding
    from shoal.methods.baselines.neural.self_training import SelfTraining

    reader = CommonWordsModel(common_words(problem.features.tokens.counts, settings.vocabulary))
    return fit_embedding("DEC", reader, SelfTraining, problem, settings, seeds)


DEC = Method(DecSettings, CommonWordsModel, fit)
