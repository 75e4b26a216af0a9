"""`shoal search`"""

from typing import Annotated

import typer

from shoal.cli import options

# The middle of the values that the retrieval experiment chooses from. The textbook mu of 1000 drowns a short text.
MU, BETA = 10.0, 0.5


def search(
    folder: options.ResultFolder,
    query: Annotated[str, typer.Argument(help="A few words.")],
    top: Annotated[int, typer.Option(min=1, help="How many texts to show.")] = 10,
    run: options.RunName = None,
) -> None:
    """Find the texts that best match a query, with their clusters' help (CBDM). Prints row, cluster and text."""
    from shoal.corpora.notes import printable
    from shoal.errors import ShoalError
    from shoal.evaluation.cbdm import CBDM
    from shoal.run.result import open_results
    from shoal.store.tables import read_table
    from shoal.store.tokens import read_tokens, read_vocabulary

    result = open_results(folder).run(run)
    (words,) = read_vocabulary(result.path("vocabulary")).encode([query])
    if len(words) == 0:
        raise ShoalError(f'No word of "{query}" is in the vocabulary, which has no stop words or very rare words.')
    tokens, assignments = read_tokens(result.path("tokens")), read_table(result.path("assignments"))
    distinct = tokens.distinct()[0]
    found, _ = CBDM(tokens.take(distinct).counts, assignments["cluster"].to_numpy()[distinct]).search(
        words, top, MU, BETA
    )
    for row in assignments.take(distinct[found]).to_pylist():
        print(row["row"], row["cluster"], printable(row["text"]), sep="\t")
