"""`shoal example`"""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from shoal.errors import ShoalError

Month = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m"], metavar="YYYY-MM", help="Write this month alone, and not May 2025 to May 2026."),
]


def example(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new .csv file.")], month: Month = None
) -> None:
    """Write made-up hotel reviews, with dates, hotels and stars, to try Shoal on."""
    from shoal.corpora.public.hotel_reviews import MONTHS, write_reviews

    if file.exists() or file.suffix.lower() != ".csv":
        raise ShoalError(f"{file} {'exists already' if file.exists() else 'is no .csv file'}. Name a new .csv file.")
    print(f"Wrote {write_reviews(file, [month.date()] if month else MONTHS):,} made-up reviews to {file}.")
