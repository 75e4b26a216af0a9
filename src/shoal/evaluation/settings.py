"""Settings of the retrieval experiment, and of a protocol's splits."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from shoal.settings.section import Section

Mu = Annotated[float, Field(gt=0)]
# At a beta of 1, a word that a cluster lacks would have probability zero. A beta of 0 is the "no clusters" control.
Beta = Annotated[float, Field(gt=0, lt=1)]


class RetrievalSettings(Section):
    """The settings of the experiment that measures whether a run's clusters help a search."""

    queries: int = Field(1000, ge=2)
    """The most texts to use as queries. Half of them choose `mu` and `beta`, and the other half measure precision."""
    depth: int = Field(50, ge=1)
    """How many of a query's top results are judged: the k of precision at k."""
    min_label_size: int = Field(50, ge=0)
    """Queries are drawn only from labels with more texts than this."""
    mu: tuple[Mu, ...] = Field((1, 3, 10, 30, 100), min_length=1)
    """The Dirichlet priors to try. A larger one smooths a text more with its cluster and the collection.
    """
    beta: tuple[Beta, ...] = Field((0.1, 0.5, 0.9), min_length=1)
    """The weights to try for a text's cluster, against the whole collection, in that smoothing."""
    seed: int = Field(0, ge=0)
    """The seed for drawing the queries, shuffling the control's clusters and breaking ties."""


class Design(Section):
    """How a protocol samples labelled texts, and splits them into texts to train on and texts to cluster.

    The kind `paper` is the stratified split of Singh 2021, section VI.
    """

    kind: Literal["paper", "fixed", "unseen"] = "paper"
    """Which texts are clustered: `paper` clusters all that are not trained on. `fixed` always clusters a `held_out`
    share of each label's texts, and `unseen` all the texts of a `held_out` share of the labels.
    """
    fractions: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field((0.5,), min_length=1)
    """The shares of each label's texts to train on, with one split for each. For `fixed` and `unseen`, they are shares
    of the texts that are not held out.
    """
    held_out: float = Field(0.3, gt=0, lt=1)
    """The share that is never trained on: of each label's texts for `fixed`, or of the labels for `unseen`. The kind
    `paper` ignores it.
    """
    min_per_label: int = Field(3, ge=2)
    """A label with fewer distinct texts than this is left out of the sample."""
    max_per_label: int = Field(20, ge=2)
    """The most texts of one label in the sample."""
    seed: int = Field(0, ge=0, lt=2**31)
    """The seed for drawing the sample and splitting it."""

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.kind == "paper" and 1 in self.fractions:
            raise ValueError("a fraction of 1 leaves nothing to cluster. Lower it, or set kind to fixed.")
        if self.max_per_label < self.min_per_label:
            raise ValueError(f"max_per_label must be at least min_per_label, which is {self.min_per_label}.")
        return self
