"""STCC's three steps: binary codes, a CNN that predicts them, and k-means on its features."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd
from torch.nn import functional

from shoal.arrays import Bools
from shoal.device import resolve_device
from shoal.methods.baselines.neural.layers import Mlp, arrays_of, batches
from shoal.methods.baselines.neural.network import count_steps
from shoal.methods.baselines.neural.stcc import StccModel, StccSettings, leading_words
from shoal.methods.baselines.neural.stcc_cnn import Cnn
from shoal.methods.core.centres import kmeans
from shoal.methods.core.contract import Fit, Problem
from shoal.methods.core.memory import require_memory
from shoal.methods.core.seeds import each_torch_seed
from shoal.progress import progress
from shoal.text.tfidf import inverse_frequencies, tfidf, word_shares


def binary_codes(problem: Problem, settings: StccSettings) -> Bools:
    """Whether each coordinate of the reduced text is above its median (Xu et al. 2017): (texts, bits).

    The reduction is the TF-IDF-weighted average of the word vectors, or LSA to `k` dimensions.
    """
    counts = problem.features.tokens.counts
    vectors = tfidf(counts, inverse_frequencies(counts))
    if settings.reduction == "lsa":
        coordinates = randomized_svd(vectors, min(problem.k, *vectors.shape), random_state=0)[0]
    else:
        coordinates = word_shares(vectors) @ problem.word_vectors
    return np.asarray(coordinates > np.median(coordinates, axis=0))


def train(problem: Problem, settings: StccSettings, seeds: Sequence[int]) -> list[Fit]:
    assert problem.word_vectors is not None
    word_vectors, tokens, device = problem.word_vectors, problem.features.tokens, resolve_device(settings.device)
    bits, width = max(problem.k, word_vectors.shape[1]), settings.k_max * settings.feature_maps[1]
    steps = count_steps(settings.steps, settings.epochs, len(tokens), settings.batch_size)
    require_memory(12 * len(tokens) * bits + len(seeds) * 20 * (word_vectors.size + len(tokens) * width), "STCC")
    codes = binary_codes(problem, settings)
    ids, lengths = leading_words(tokens, settings.max_words)
    limits = {"k_max": np.array([settings.k_max]), "max_words": np.array([settings.max_words])}

    def fit_one(seed: int) -> Fit:
        rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
        cnn = Cnn(word_vectors, settings, generator).to(device)
        output = Mlp([width, codes.shape[1]], generator).to(device)
        optimiser = torch.optim.Adam([*cnn.parameters(), *output.parameters()], settings.learning_rate, fused=True)
        started = time.thread_time()
        for rows in batches(problem.weights, settings.batch_size, steps, rng):
            batch = ids[rows, : lengths[rows].max()], lengths[rows]
            hidden = cnn(*(torch.as_tensor(part, device=device) for part in batch))  # (batch, width)
            kept = torch.rand(hidden.shape, generator=generator) >= settings.dropout
            logits = output(hidden * kept.to(device) / (1 - settings.dropout))  # (batch, bits)
            optimiser.zero_grad()
            loss = functional.binary_cross_entropy_with_logits(logits, torch.as_tensor(codes[rows]).to(logits))
            torch.autograd.backward(loss)
            optimiser.step()
            advance(1)
        seconds_per_step = (time.thread_time() - started) / steps

        arrays = limits | arrays_of(cnn, "cnn")
        centres = kmeans(StccModel(arrays).text_vectors(problem.features), problem.weights, problem.k, seed, restarts=5)
        steps_per_epoch = max(len(tokens) / settings.batch_size, 1)
        return Fit(StccModel(arrays | {"centres": centres}), seconds_per_epoch=seconds_per_step * steps_per_epoch)

    with progress("Training STCC", len(seeds) * steps) as advance:
        return each_torch_seed(fit_one, seeds)
