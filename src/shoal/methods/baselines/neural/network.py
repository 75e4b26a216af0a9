"""A trained network as plain arrays, run on the CPU. Nothing here imports torch."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from shoal.arrays import Floats
from shoal.device import Device
from shoal.methods.contract import Features, Model
from shoal.settings.section import Section

BLOCK = 128


class NetworkSettings(Section):
    device: Device = "auto"


@dataclass(frozen=True)
class NetworkModel(Model):
    """A model whose arrays go by name, as their number depends on the network's depth."""

    arrays: dict[str, NDArray[Any]]

    @property
    def k(self) -> int:
        return len(self.arrays["centres"])

    @abstractmethod
    def text_vectors(self, features: Features) -> Floats:
        """The network's outputs, among which the `centres` lie."""

    def scores(self, features: Features) -> Floats:
        """Minus the squared distance to each centre."""
        vectors, centres = self.text_vectors(features), self.arrays["centres"]
        products = in_blocks(lambda block: block @ centres.T, vectors)
        return np.asarray(2 * products - np.square(centres).sum(axis=1) - np.square(vectors).sum(axis=1, keepdims=True))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return dict(self.arrays)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(dict(arrays))

    def run_mlp(self, name: str, inputs: Floats | sparse.csr_array, slope: float = 0.0) -> Floats:
        """Run the `layers.Mlp` that `layers.arrays_of` saved under `name`: (texts, outputs)."""
        depth = sum(key.startswith(f"{name}.weights.") for key in self.arrays)

        def run(values: Floats | sparse.csr_array) -> Floats:
            for layer in range(depth):
                if layer:
                    values = np.maximum(values, slope * values)
                values = _stack(values @ self.arrays[f"{name}.weights.{layer}"])
                values += self.arrays[f"{name}.biases.{layer}"]
            return np.asarray(values)

        return in_blocks(run, inputs)


def in_blocks(function: Callable[[Any], Floats], inputs: NDArray[Any] | sparse.csr_array) -> Floats:
    """Apply `function` to `BLOCK` rows at a time, so that a row's result is the same alone or in a batch.

    Dense rows come as a stack of one-row matrices, (rows, 1, columns), and the result is such a stack. Each row
    then has a product of its own: in a shared one, even of a fixed shape, BLAS rounds a row by its position.
    """
    blocks = (inputs[start : start + BLOCK] for start in range(0, max(inputs.shape[0], 1), BLOCK))
    return np.concatenate([function(_stack(block))[:, 0] for block in blocks])


def _stack(rows: Any) -> Any:
    return rows if sparse.issparse(rows) or rows.ndim == 3 else np.ascontiguousarray(rows)[:, None]


def count_steps(steps: int, epochs: int, texts: int, batch_size: int) -> int:
    """Train for so many steps or so many epochs, whichever is less."""
    return min(steps, epochs * -(-texts // batch_size))
