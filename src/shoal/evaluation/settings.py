"""Settings of the retrieval experiment."""

from typing import Annotated

from pydantic import Field

from shoal.section import Section

Mu = Annotated[float, Field(gt=0)]
# At 1, a word that a cluster lacks would have probability zero. 0 is the "no clusters" control.
Beta = Annotated[float, Field(gt=0, lt=1)]


class RetrievalSettings(Section):
    queries: int = Field(1000, ge=2, description="At most this many: half choose mu and beta, half report.")
    depth: int = Field(50, ge=1, description="The k of precision at k.")
    min_label_size: int = Field(50, ge=0, description="A query's label has more texts than this.")
    mu: tuple[Mu, ...] = Field((1, 3, 10, 30, 100), min_length=1, description="Dirichlet priors to try.")
    beta: tuple[Beta, ...] = Field((0.1, 0.5, 0.9), min_length=1, description="Cluster weights to try.")
    seed: int = Field(0, ge=0)
