"""Settings of the retrieval experiment, and of a protocol's splits."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from shoal.settings.section import Section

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


class Design(Section):
    """The kinds:

    paper: a stratified split at each fraction, of which the rest is clustered (Singh 2021, section VI).
    fixed: `held_out` of each label's texts are always clustered, and the fractions are of the remainder.
    unseen: the texts of `held_out` of the labels are always clustered, and the fractions are of the remainder.
    """

    kind: Literal["paper", "fixed", "unseen"] = "paper"
    fractions: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field((0.5,), min_length=1)
    held_out: float = Field(0.3, gt=0, lt=1)
    min_per_label: int = Field(3, ge=2, description="A label with fewer texts is left out of the sample.")
    max_per_label: int = Field(20, ge=2)
    seed: int = Field(0, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.kind == "paper" and 1 in self.fractions:
            raise ValueError("a fraction of 1 leaves nothing to cluster. Lower it, or set kind to fixed.")
        if self.max_per_label < self.min_per_label:
            raise ValueError(f"max_per_label must be at least min_per_label, which is {self.min_per_label}.")
        return self
