"""Word vectors drawn from all-MiniLM-L6-v2, which is fetched from the model hub."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from shoal.arrays import Floats
from shoal.errors import ShoalError
from shoal.progress import progress

REPOSITORY, DIMENSIONS = "Xenova/all-MiniLM-L6-v2", 384
BATCH, MOST_PIECES = 256, 32


def minilm_vectors(words: Sequence[str]) -> Floats:
    """The mean of the last layer over each word's pieces, or zeros if the model knows none: (words, 384)."""
    tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_PIECES)
    network = onnxruntime.InferenceSession(_fetch("onnx/model.onnx"), providers=["CPUExecutionProvider"])
    pieces, unknown = [tokenizer.encode(word).ids for word in words], tokenizer.token_to_id("[UNK]")
    # Words of one length need no padding. The first and last pieces only mark the ends.
    lengths = np.array([len(ids) if set(ids[1:-1]) - {unknown} else 0 for ids in pieces], int)
    vectors = np.zeros((len(words), DIMENSIONS), np.float32)
    with progress("Drawing word vectors from MiniLM", int(np.count_nonzero(lengths))) as advance:
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            for batch in np.split(rows, range(BATCH, len(rows), BATCH)):
                ids = np.array([pieces[row] for row in batch], np.int64)  # (batch, length)
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                vectors[batch] = network.run(["last_hidden_state"], inputs)[0].mean(axis=1)
                advance(len(batch))
    return vectors


def _fetch(file: str) -> str:
    try:
        return hf_hub_download(REPOSITORY, file)
    except Exception as error:  # What the hub's client raises depends on its version and its HTTP library.
        cause = str(error).strip().partition("\n")[0]
        raise ShoalError(
            f"word2vec.pretrained is minilm, but {file} of {REPOSITORY} could not be fetched from the model hub "
            f"({cause}). Check the connection, or set word2vec.pretrained to a word2vec or GloVe file, or to null."
        ) from None
