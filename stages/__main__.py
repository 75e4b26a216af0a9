"""`python -m shoal.stages STAGE [NAME]` runs one stage in the project in the working folder."""

import sys
from importlib import import_module
from pathlib import Path

from shoal.artefacts.layout import Layout
from shoal.errors import friendly_exit
from shoal.settings.params import load_settings

if __name__ == "__main__":
    stage, *names = sys.argv[1:]
    with friendly_exit():
        import_module(f"shoal.stages.{stage}").main(load_settings(Path()), Layout(Path()), *names)
