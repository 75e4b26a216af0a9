"""BERT (Devlin et al. 2019) with its matrix products in eight bits.

Weights have a scale for each output, and activations one for each token. A scale for the whole batch, which is what
ONNX Runtime's own quantiser gives, would make a text's vector depend on its neighbours.
"""

from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from shoal.arrays import Floats
from shoal.vectors.transformer.recipe import RELATIVE_BIAS, Recipe

STANDARD = ""  # the domain of ONNX's own operators
FUSED = "com.microsoft"  # the domain of ONNX Runtime's fused operators
OPSETS = [helper.make_opsetid(STANDARD, 17), helper.make_opsetid(FUSED, 1)]
IR_VERSION = 8
ONE = np.float32(1)
GELU_FLOOR = np.float32(-0.17)  # the least value that GELU takes
HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 4) / 4  # (16, 16), orthonormal


class Graph:
    """Builds an ONNX graph. Each call appends an operator, and returns the name of its output.

    Arrays among an operator's inputs become constants.
    """

    def __init__(self) -> None:
        # The graph grows in place, as making a model of a finished one would copy its weights.
        self.model = helper.make_model(
            helper.make_graph([], "graph", [], []), ir_version=IR_VERSION, opset_imports=OPSETS
        )
        self.graph, self.last = self.model.graph, "x"

    def __call__(self, operator: str, *inputs: Any, domain: str = STANDARD, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.last = f"{operator}{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operator, names, [self.last], domain=domain, **attributes))
        return self.last

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def session(self, *more: str) -> onnxruntime.InferenceSession:
        """Finish the graph as a session, from the inputs "x" and `more` to the last operator's output, all floats.

        The session runs on its caller's thread alone.
        """
        self.graph.input.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("x", *more))
        self.graph.output.append(helper.make_tensor_value_info(self.last, TensorProto.FLOAT, None))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        # On Apple's processors, these kernels have given one input different outputs.
        options.add_session_config_entry("mlas.disable_kleidiai", "1")
        return onnxruntime.InferenceSession(self.model.SerializeToString(), options, providers=["CPUExecutionProvider"])


class Quantised(NamedTuple):
    """Activations in eight bits, which stand for (values - zero) * scales + floor.

    With `is_rotated`, they were multiplied by `HADAMARD` first.
    """

    values: str  # (tokens, width)
    scales: str  # (tokens, 1)
    zero: np.uint8
    floor: np.float32
    is_rotated: bool = False


def bert_session(recipe: Recipe) -> onnxruntime.InferenceSession:
    """Build a model's layers as an ONNX session, from summed embeddings to the last layer.

    Both are (texts, length, width). There is no mask, and so no padding. An MPNet also takes its attention's "bias".
    """
    op = Graph()
    signed = signed_products_are_exact()
    is_biased = RELATIVE_BIAS in recipe.weights

    def pair(name: str) -> tuple[Floats, Floats]:
        return np.asarray(recipe.weights[f"{name}.weight"], "f4"), np.asarray(recipe.weights[f"{name}.bias"], "f4")

    def dense(x: Quantised, name: str) -> tuple[str, Floats]:
        return _product(op, x, *pair(name), signed)

    def norm(x: str, name: str) -> str:
        return op("LayerNormalization", x, *pair(f"{name}.LayerNorm"), epsilon=recipe.epsilon)

    def output(x: Quantised, residual: str, name: str) -> str:
        # The fused SkipLayerNormalization is slower than these three.
        return norm(op("Add", op("Add", *dense(x, f"{name}.dense")), residual), name)

    input_shape = op("Shape", "x")
    x = norm(op("Flatten", "x", axis=2), "embeddings")  # (tokens, width)
    for layer in (f"encoder.layer.{number}" for number in range(recipe.layers)):
        tokens = _rotate_and_quantise(op, x)
        parts = [dense(tokens, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        projections = [op("Reshape", part, input_shape) for part, _ in parts]
        biases = np.concatenate([bias for _, bias in parts])
        optional = ["", "bias"] if is_biased else []  # no padding mask, and then the attention bias
        attended = op("MultiHeadAttention", *projections, biases, *optional, num_heads=recipe.heads, domain=FUSED)
        x = output(_quantise(op, op("Flatten", attended, axis=2)), x, f"{layer}.attention.output")

        wide = op("BiasGelu", *dense(_rotate_and_quantise(op, x), f"{layer}.intermediate.dense"), domain=FUSED)
        x = output(_quantise_above(op, wide, GELU_FLOOR), x, f"{layer}.output")
    op("Reshape", x, input_shape)
    return op.session("bias") if is_biased else op.session()


def _quantise(op: Graph, x: str) -> Quantised:
    """Quantise activations to eight bits, with a scale for each token."""
    scales = op("Mul", op("ReduceMax", op("Abs", x), axes=[1]), ONE / 127)
    return Quantised(
        op("QuantizeLinear", op("Div", x, scales), ONE, np.uint8(128)), scales, np.uint8(128), np.float32(0)
    )


def _rotate_and_quantise(op: Graph, x: str) -> Quantised:
    """Rotate activations by `HADAMARD`, and then quantise them.

    A few channels of a normalised token dwarf the rest. The rotation shares them out, so that the steps are finer.
    """
    blocks = op("MatMul", op("Reshape", x, np.array([-1, len(HADAMARD)], np.int64)), HADAMARD)
    return _quantise(op, op("Reshape", blocks, op("Shape", x)))._replace(is_rotated=True)


def _quantise_above(op: Graph, x: str, floor: np.float32) -> Quantised:
    """Quantise activations that are never below `floor`. They need no sign, and so get one more bit."""
    x = op("Sub", x, floor)
    scales = op("Mul", op("ReduceMax", x, axes=[1]), ONE / 255)
    return Quantised(op("QuantizeLinear", op("Div", x, scales), ONE, np.uint8(0)), scales, np.uint8(0), floor)


def _product(op: Graph, x: Quantised, weight: Floats, bias: Floats, signed: bool) -> tuple[str, Floats]:
    """x @ weight.T + bias, as a product and a constant that the next operator must add to it."""
    if x.is_rotated:
        weight = (weight.reshape(-1, len(HADAMARD)) @ HADAMARD).reshape(weight.shape)
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127  # (outputs,)
    rounded = np.rint(weight / scales[:, None])
    zero = np.int8(0) if signed else np.uint8(128)
    stored = (rounded + zero).astype(zero.dtype).T  # (inputs, outputs)
    product = op("MatMulIntegerToFloat", x.values, stored, ONE, scales, x.zero, zero, domain=FUSED)
    return op("Mul", product, x.scales), bias + x.floor * scales * rounded.sum(axis=1)


@cache
def signed_products_are_exact() -> bool:
    """Whether this processor multiplies by signed eight-bit weights without overflow.

    x86 without VNNI sums pairs of signed products in 16 bits, which overflow. Unsigned ones are exact, if slower.
    """
    op, ones = Graph(), np.ones((64, 64), np.float32)
    _product(op, _quantise(op, "x"), ones, ones[0], signed=True)
    return bool(np.allclose(op.session().run(None, {"x": ones})[0], 64))
