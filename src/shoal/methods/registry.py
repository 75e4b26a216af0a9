"""The methods, by name. A method's module is imported only when it is asked for."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shoal.errors import choose

if TYPE_CHECKING:
    from shoal.methods.contract import Method

DEFAULT_METHOD = "blend"
METHODS = {
    "blend": "blend.method:BLEND",
    "arl_adv": "arl.method:ARL_ADV",
    "arl": "arl.method:ARL",
    "attention": "attention.method:ATTENTION",
    "kmeans_tfidf": "baselines.kmeans:KMEANS_TFIDF",
    "gsdmm": "baselines.gsdmm:GSDMM",
    "kmeans_pca": "baselines.pca:KMEANS_PCA",
    "hieclu": "baselines.pca:HIECLU",
    "lda": "baselines.lda:LDA",
    "btm": "baselines.btm:BTM",
    "dec": "baselines.neural.dec:DEC",
    "vade": "baselines.neural.vade:VADE",
    "stc": "baselines.neural.stc:STC",
    "stcc": "baselines.neural.stcc:STCC",
    "clustergan": "baselines.neural.clustergan:CLUSTERGAN",
}


def get_method(name: str) -> "Method[Any]":
    choose(name, METHODS, "method")
    method: Method[Any] = pkgutil.resolve_name(f"shoal.methods.{METHODS[name]}")
    return method


def method_code(name: str) -> Path:
    """The method's own file or folder, relative to this package: what makes its runs stale when edited."""
    module = Path(*METHODS[name].partition(":")[0].split("."))
    return module.with_suffix(".py") if module.parent == Path("baselines") else module.parent
