"""`python -m shoal.stages SCRIPT[,SCRIPT] [ENTRY]` runs one stage in the project in the working folder."""

import gc
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    gc.set_threshold(100_000)  # At the default of 700, garbage collection takes much of the imports' time.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")  # Its idle threads would spin for a tenth of a second.

    from shoal.errors import friendly_exit
    from shoal.pipeline.runner import call_scripts
    from shoal.settings.params import load_settings
    from shoal.store.layout import Layout

    with friendly_exit():
        call_scripts(sys.argv[1], "".join(sys.argv[2:]), load_settings(Path()), Layout(Path()))
    gc.freeze()  # Skip the garbage collection at exit, which gains nothing.
