"""BERT (Devlin et al. 2019) with its matrix products in eight bits.

Weights have a scale for each output, and activations one for each token. A scale for the whole batch, which is what
ONNX Runtime's own quantiser gives, would make a text's vector depend on its neighbours.
"""

from functools import cache

import numpy as np
import onnxruntime

from shoal.arrays import Floats
from shoal.vectors.transformer.graph import FUSED, Graph
from shoal.vectors.transformer.recipe import Recipe

ONE, MIDDLE = np.float32(1), np.uint8(128)


def bert_session(recipe: Recipe) -> onnxruntime.InferenceSession:
    """From summed embeddings to the last layer, both (texts, tokens, width). There is no mask, and so no padding."""
    op, signed = Graph(), signed_products_are_exact()

    def pair(name: str) -> tuple[Floats, Floats]:
        return np.asarray(recipe.weights[f"{name}.weight"], "f4"), np.asarray(recipe.weights[f"{name}.bias"], "f4")

    def add_and_norm(x: str, residual: str, name: str) -> str:
        weight, bias = pair(f"{name}.dense")
        x = _product(op, _quantise(op, x), weight, signed)
        norm = pair(f"{name}.LayerNorm")
        return op("SkipLayerNormalization", x, residual, *norm, bias, epsilon=recipe.epsilon, domain=FUSED)

    x = op("LayerNormalization", "x", *pair("embeddings.LayerNorm"), epsilon=recipe.epsilon)
    for layer in (f"encoder.layer.{number}" for number in range(recipe.layers)):
        weights, biases = zip(*(pair(f"{layer}.attention.self.{part}") for part in ("query", "key", "value")), strict=True)
        tokens = _quantise(op, x)
        parts = [_product(op, tokens, weight, signed) for weight in weights]
        mixed = op("MultiHeadAttention", *parts, np.concatenate(biases), num_heads=recipe.heads, domain=FUSED)
        x = add_and_norm(mixed, x, f"{layer}.attention.output")

        weight, bias = pair(f"{layer}.intermediate.dense")
        wide = op("BiasGelu", _product(op, _quantise(op, x), weight, signed), bias, domain=FUSED)
        x = add_and_norm(wide, x, f"{layer}.output")
    return op.session(["texts", "tokens", len(recipe.weights["embeddings.LayerNorm.bias"])])


def _quantise(op: Graph, x: str) -> tuple[str, str]:
    """Bytes around 128, (texts, tokens, width), and their scales, (texts, tokens, 1)."""
    scales = op("Mul", op("ReduceMax", op("Abs", x), axes=[-1]), ONE / 127)
    return op("QuantizeLinear", op("Div", x, scales), ONE, MIDDLE), scales


def _product(op: Graph, tokens: tuple[str, str], weight: Floats, signed: bool) -> str:
    """tokens @ weight.T, in floats."""
    values, token_scales = tokens
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127  # (outputs,)
    zero = np.int8(0) if signed else MIDDLE
    rounded = (np.rint(weight / scales[:, None]) + zero).astype(zero.dtype).T  # (inputs, outputs)
    return op("Mul", op("MatMulIntegerToFloat", values, rounded, ONE, scales, MIDDLE, zero, domain=FUSED), token_scales)


@cache
def signed_products_are_exact() -> bool:
    """x86 without VNNI adds pairs of signed products in 16 bits, which overflow. Unsigned ones are slower, but exact."""
    op, ones = Graph(), np.ones((64, 64), np.float32)
    _product(op, _quantise(op, "x"), ones, signed=True)
    return bool(np.allclose(op.session([64, 64]).run(None, {"x": ones})[0], 64))
