"""The methods, by name. A method's module is imported only when it is asked for."""

import pkgutil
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
    "stc": "baselines.neural.dec:STC",
    "stcc": "baselines.neural.stcc:STCC",
    "clustergan": "baselines.neural.clustergan:CLUSTERGAN",
}


def get_method(name: str) -> "Method[Any]":
    """Import the method of this name. An unknown name is an error."""
    choose(name, METHODS, "method")
    method: Method[Any] = pkgutil.resolve_name(f"shoal.methods.{METHODS[name]}")
    return method
