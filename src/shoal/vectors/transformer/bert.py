"""BERT (Devlin et al. 2019) with its matrix products in eight bits.

Weights have a scale for each output, and activations one for each token. A scale for the whole batch, which is what
ONNX Runtime's own quantiser gives, would make a text's vector depend on its neighbours.
"""

from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

from shoal.arrays import Floats
from shoal.vectors.transformer.recipe import Recipe

STANDARD, FUSED = "", "com.microsoft"
OPSETS, IR_VERSION = {STANDARD: 17, FUSED: 1}, 8
ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7}

Field = tuple[int, int | float | str | bytes]
ONE = np.float32(1)
GELU_FLOOR = np.float32(-0.17)
HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 4) / 4  # (16, 16), orthonormal


class Graph:
    """Operators, in the order that they are called. Arrays among their inputs become constants."""

    def __init__(self) -> None:
        self.fields: list[Field] = []
        self.last = "x"

    def __call__(self, operator: str, *inputs: Any, domain: str = STANDARD, **attributes: float | list[int]) -> str:
        fields: list[Field] = [(1, value if isinstance(value, str) else self._constant(value)) for value in inputs]
        fields += [(5, _attribute(name, value)) for name, value in attributes.items()]
        self.last = f"{operator}{len(self.fields)}"
        self.fields.append((1, _message(*fields, (2, self.last), (4, operator), (7, domain))))
        return self.last

    def _constant(self, value: Any) -> str:
        name, array = f"constant{len(self.fields)}", np.asarray(value)
        shape, kind = [(1, size) for size in array.shape], ELEMENT_TYPES[array.dtype.name]
        self.fields.append((5, _message(*shape, (2, kind), (8, name), (9, array.tobytes()))))
        return name

    def session(self) -> onnxruntime.InferenceSession:
        """From "x" to the last operator's output, both floats. A call runs on its caller's thread alone."""
        floats = _message((1, _message((1, ELEMENT_TYPES["float32"]))))
        ends = (11, _message((1, "x"), (2, floats))), (12, _message((1, self.last), (2, floats)))
        opsets = [(8, _message((1, domain), (2, version))) for domain, version in OPSETS.items()]
        model = _message((1, IR_VERSION), (7, _message(*self.fields, (2, "graph"), *ends)), *opsets)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        # On Apple's processors, these kernels have given one input different outputs.
        options.add_session_config_entry("mlas.disable_kleidiai", "1")
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _attribute(name: str, value: float | list[int]) -> bytes:
    if isinstance(value, list):
        return _message((1, name), (20, 7), *((8, item) for item in value))
    return (
        _message((1, name), (20, 2), (3, value)) if isinstance(value, int) else _message((1, name), (20, 1), (2, value))
    )


def _message(*fields: Field) -> bytes:
    """Numbered fields in protobuf's wire format."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        elif isinstance(value, float):
            parts += [_varint(number << 3 | 5), np.array(value, "<f4").tobytes()]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


class Bytes(NamedTuple):
    """Stands for (values - zero) * scales + floor, turned by HADAMARD if so marked."""

    values: str  # (tokens, width)
    scales: str  # (tokens, 1)
    zero: np.uint8
    floor: np.float32
    turned: bool = False


def bert_session(recipe: Recipe) -> onnxruntime.InferenceSession:
    """From summed embeddings to the last layer, both (texts, length, width). There is no mask, and so no padding."""
    op, signed = Graph(), signed_products_are_exact()

    def pair(name: str) -> tuple[Floats, Floats]:
        return np.asarray(recipe.weights[f"{name}.weight"], "f4"), np.asarray(recipe.weights[f"{name}.bias"], "f4")

    def dense(x: Bytes, name: str) -> tuple[str, Floats]:
        return _product(op, x, *pair(name), signed)

    def norm(x: str, name: str) -> str:
        return op("LayerNormalization", x, *pair(f"{name}.LayerNorm"), epsilon=recipe.epsilon)

    def output(x: Bytes, residual: str, name: str) -> str:
        # The fused SkipLayerNormalization is slower than these three.
        return norm(op("Add", op("Add", *dense(x, f"{name}.dense")), residual), name)

    by_text = op("Shape", "x")
    x = norm(op("Flatten", "x", axis=2), "embeddings")  # (tokens, width)
    for layer in (f"encoder.layer.{number}" for number in range(recipe.layers)):
        tokens = _turn_and_quantise(op, x)
        parts = [dense(tokens, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        texts, biases = [op("Reshape", part, by_text) for part, _ in parts], np.concatenate([bias for _, bias in parts])
        mixed = op("MultiHeadAttention", *texts, biases, num_heads=recipe.heads, domain=FUSED)
        x = output(_quantise(op, op("Flatten", mixed, axis=2)), x, f"{layer}.attention.output")

        wide = op("BiasGelu", *dense(_turn_and_quantise(op, x), f"{layer}.intermediate.dense"), domain=FUSED)
        x = output(_quantise_above(op, wide, GELU_FLOOR), x, f"{layer}.output")
    op("Reshape", x, by_text)
    return op.session()


def _quantise(op: Graph, x: str) -> Bytes:
    scales = op("Mul", op("ReduceMax", op("Abs", x), axes=[1]), ONE / 127)
    return Bytes(op("QuantizeLinear", op("Div", x, scales), ONE, np.uint8(128)), scales, np.uint8(128), np.float32(0))


def _turn_and_quantise(op: Graph, x: str) -> Bytes:
    """A few channels of a normalised token dwarf the rest. A rotation shares them out, so that the steps are finer."""
    blocks = op("MatMul", op("Reshape", x, np.array([-1, len(HADAMARD)], np.int64)), HADAMARD)
    return _quantise(op, op("Reshape", blocks, op("Shape", x)))._replace(turned=True)


def _quantise_above(op: Graph, x: str, floor: np.float32) -> Bytes:
    """Values with a known floor need no sign, and so get one more bit."""
    x = op("Sub", x, floor)
    scales = op("Mul", op("ReduceMax", x, axes=[1]), ONE / 255)
    return Bytes(op("QuantizeLinear", op("Div", x, scales), ONE, np.uint8(0)), scales, np.uint8(0), floor)


def _product(op: Graph, x: Bytes, weight: Floats, bias: Floats, signed: bool) -> tuple[str, Floats]:
    """x @ weight.T + bias, as a product and a constant that the next operator must add to it."""
    if x.turned:
        weight = (weight.reshape(-1, len(HADAMARD)) @ HADAMARD).reshape(weight.shape)
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127  # (outputs,)
    rounded, zero = np.rint(weight / scales[:, None]), np.int8(0) if signed else np.uint8(128)
    stored = (rounded + zero).astype(zero.dtype).T  # (inputs, outputs)
    product = op("MatMulIntegerToFloat", x.values, stored, ONE, scales, x.zero, zero, domain=FUSED)
    return op("Mul", product, x.scales), bias + x.floor * scales * rounded.sum(axis=1)


@cache
def signed_products_are_exact() -> bool:
    """x86 without VNNI sums pairs of signed products in 16 bits, which overflow. Unsigned ones are exact, if slower."""
    op, ones = Graph(), np.ones((64, 64), np.float32)
    _product(op, _quantise(op, "x"), ones, ones[0], signed=True)
    return bool(np.allclose(op.session().run(None, {"x": ones})[0], 64))
