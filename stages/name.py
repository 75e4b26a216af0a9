"""Have a language model name the clusters and themes of each run with a briefing, if describe.llm says which."""

from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.parquet import table_writer


def main(settings: Settings, paths: Layout) -> None:
    paths.keep_only("written_names", settings.runs)
    for name, run in settings.runs.items():
        if settings.describe.llm.url and run.briefing:
            from shoal.briefing.llm_naming import name_run

            name_run(settings, paths, name)
        else:
            with table_writer(paths("written_names", name), {"notice": None}):
                pass  # To write rows, even none, Arrow would import pandas.
