"""The hierarchical attention network (Yang et al. 2016, section 2.2), with LSTMs as in Singh 2021."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from shoal.arrays import Floats, Ints
from shoal.methods.attention.model import Texts


def attend(states: Tensor, scores: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Each sequence's mean state under the softmax of its scores (eq. 6-7), and the log of the softmax's divisor."""
    scores = scores.masked_fill(~mask, -torch.inf)  # (sequences, places)
    return (scores.softmax(dim=1)[:, None] @ states)[:, 0], scores.logsumexp(dim=1)


class Level(nn.Module):
    """A BiLSTM and an attention layer: words into sentences, or sentences into texts."""

    def __init__(self, inputs: int, hidden: int, residual: bool, generator: torch.Generator) -> None:
        super().__init__()
        # Layers made on the meta device draw nothing from the global generator, which the seeds' threads share.
        self.lstm = nn.LSTM(inputs, hidden, bidirectional=True, device="meta")
        self.key = nn.Linear(2 * hidden, hidden, device="meta")
        self.query = nn.Parameter(torch.empty(hidden))
        self.residual = residual
        for parameter in self.to_empty(device="cpu").parameters():
            nn.init.uniform_(parameter, -(hidden**-0.5), hidden**-0.5, generator)
        if residual:  # With a closed gate and no query, a level starts as the mean of its inputs under their priors.
            self.gate = nn.Parameter(torch.zeros(2 * hidden))
            nn.init.zeros_(self.query)

    def forward(self, inputs: Tensor, priors: Tensor, lengths: Ints) -> tuple[Tensor, Tensor]:
        """`inputs` (items, dimensions) and `priors` (items,) hold the sequences end to end."""
        mask = torch.arange(lengths.max()) < torch.as_tensor(lengths)[:, None]  # (sequences, places)
        items = (mask.flatten().cumsum(0) - 1).view_as(mask)
        # Packing the items' numbers spares the LSTM the padding, and us a padded copy of its inputs.
        packed = pack_padded_sequence(items, torch.as_tensor(lengths), batch_first=True, enforce_sorted=False)
        places = packed.data.argsort()[items].to(inputs.device)  # (sequences, places): where each was packed
        packed = packed.to(inputs.device)  # type: ignore[arg-type]
        inputs, priors = inputs.index_select(0, packed.data), priors.index_select(0, packed.data)

        states = self.lstm(packed._replace(data=inputs))[0].data  # (items, 2 * hidden), in packed order
        if self.residual:
            states = inputs + self.gate * states
        scores = torch.tanh(self.key(states)) @ self.query  # (items,), eq. 5
        if self.residual:
            scores = scores + priors
        return attend(nn.functional.embedding(places, states), scores[places], mask.to(inputs.device))


class Network(nn.Module):
    """With `priors`, a log weight for each word, the levels are residual and the texts' vectors have unit length."""

    def __init__(self, word_vectors: Floats, priors: Floats | None, hidden: int, generator: torch.Generator) -> None:
        super().__init__()
        self.residual = priors is not None
        self.vectors = nn.Parameter(torch.tensor(word_vectors, dtype=torch.float32))  # (words, dimensions)
        self.priors = nn.Parameter(torch.tensor(np.zeros(len(word_vectors)) if priors is None else priors).float())
        self.words = Level(word_vectors.shape[1], hidden, self.residual, generator)
        self.sentences = Level(2 * hidden, hidden, self.residual, generator)

    def forward(self, texts: Texts, drop: Callable[[Tensor], Tensor] = lambda values: values) -> Tensor:
        """The document vectors: (texts, 2 * hidden)."""
        ids = torch.as_tensor(texts.words, device=self.vectors.device)
        words, priors = drop(nn.functional.embedding(ids, self.vectors)), self.priors.index_select(0, ids)
        # A sentence's prior is the weight of all its words, so that "Thanks." does not count as a full sentence.
        sentences, priors = self.words(words, priors, texts.sentence_lengths)  # (sentences, 2 * hidden)
        vectors: Tensor = self.sentences(sentences, priors, texts.text_lengths)[0]
        return nn.functional.normalize(vectors) if self.residual else vectors

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: value.numpy(force=True).copy() for name, value in self.state_dict().items()}
