"""Write an ONNX graph as a series of calls.

The onnx package takes a second to import, so the few messages that are needed are encoded here. The field numbers are
those of onnx.proto.
"""

from typing import Any

import numpy as np
import onnxruntime

STANDARD, FUSED = "", "com.microsoft"
OPSETS, IR_VERSION = {STANDARD: 17, FUSED: 1}, 8
ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7}

Field = tuple[int, int | float | str | bytes]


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
