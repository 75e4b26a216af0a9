"""Facts that are made up for a test, ready to be counted."""

import numpy as np
import pandas as pd

from shoal.counting.counts import Tabulator
from shoal.counting.facts import Checks, gather
from shoal.counting.people import People


def of_clusters(clusters, themes=None, respondents=None, weights=None):
    """Each text mentions its own cluster alone, and one in cluster -1 does not count."""
    rows = np.arange(len(clusters))
    people = People.of(rows if respondents is None else respondents, clusters >= 0, weights)
    kinds = {"cluster": clusters} | ({} if themes is None else {"theme": themes})
    parts = [pd.DataFrame({"row": rows, "kind": kind, "id": ids, "is_main": True}) for kind, ids in kinds.items()]
    return Tabulator(gather(people, parts))


def of_codes(truth, chances, is_drawn, respondents=None, weights=None, is_coded=None, is_late=False):
    """The first two are (texts, codes). People have coded the drawn texts, and the model gives a code from 0.5."""
    is_coded, texts = is_drawn if is_coded is None else is_coded, len(truth)
    rows, ids = np.nonzero((chances > 0) | (truth & is_coded[:, None]))
    said = chances[rows, ids] > 0.5
    facts = pd.DataFrame({"row": rows, "kind": "code", "id": ids, "chance": chances[rows, ids], "is_predicted": said})
    facts = facts.assign(is_decided=is_coded[rows], is_listed=np.where(is_coded[rows], truth[rows, ids], said))
    people = People.of(np.arange(texts) if respondents is None else respondents, np.ones(texts, bool), weights)
    return Tabulator(
        gather(
            people,
            [facts],
            Checks(is_coded, is_drawn, is_coded & ~is_drawn & is_late, *np.zeros((2, truth.shape[1]), bool)),
        )
    )


def of_pets(cats=300, dogs=900):
    """The run of the report's tests: cats are cluster 0 and theme 1, and dogs are cluster 2 and theme 0."""
    return of_clusters(np.repeat([0, 2], [cats, dogs]), np.repeat([1, 0], [cats, dogs]))
