"""Read and write arrays, as safetensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from shoal.atomic import replacing
from shoal.formats import FORMAT, check_format, reading


def write_arrays(arrays: Mapping[str, NDArray[Any]], path: Path) -> None:
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(contiguous, metadata={"shoal.format": str(FORMAT)}))


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with reading(path, SafetensorError), safe_open(path, framework="numpy") as file:
        check_format((file.metadata() or {}).get("shoal.format"), path)
        return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no dict)
