"""What importing costs and changes, seen from a new process."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from shoal.methods.baselines import sampling
from shoal.methods.centres import kmeans

HEAVY = {"torch", "numba", "sklearn", "gensim", "nltk", "onnx", "scipy.stats"}
ON_A_SECOND_THREAD = {
    "topics.map": "shoal.topics.map.map_texts(None, sparse.csr_array(np.random.default_rng(0).random((120, 9))))",
    "review.server": """
from shoal.text.language import stemmer, stop_words
from shoal.edits.splitting import propose_parts
stop_words("en")
propose_parts(["lost cards", "late refunds"] * 4, None, stemmer("en"), 2)
""",
}


def run(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def imported(code):
    return set(run(f"{code}\nimport sys; print(*sys.modules)"))


def test_settings_import_nothing_numerical():
    modules = imported("""
import shoal.evaluation.settings, shoal.methods.attention.settings, shoal.methods.registry, shoal.vectors.settings
from shoal.text.settings import PreprocessSettings
PreprocessSettings(language="en")
""")
    assert not modules & {"numpy", "scipy", "regex", "stopwordsiso", *HEAVY}


def test_looking_up_methods_and_scoring_import_no_heavy_library():
    modules = imported("""
import shoal.evaluation.retrieval, shoal.evaluation.scores, shoal.methods.fitting, shoal.vectors.choice
from shoal.methods.registry import METHODS, get_method
for name in METHODS:
    get_method(name).settings()
""")
    assert not modules & HEAVY


@pytest.mark.parametrize("work", ON_A_SECOND_THREAD)
def test_no_library_with_circular_imports_is_left_for_two_threads_to_import_at_once(work):
    late = run(f"""
import sys
import numpy as np
from scipy import sparse
import shoal.{work}
early = set(sys.modules)
{ON_A_SECOND_THREAD[work]}
print(*sys.modules.keys() - early)
""")
    assert not {name.partition(".")[0] for name in late} & {"sklearn", "nltk", "scipy"}


def test_no_module_changes_a_warning_filter_as_it_is_imported():
    """Other libraries set filters of their own, so this goes by who asks."""
    callers = run("""
import importlib, pkgutil, sys, warnings

def watched(change):
    return lambda *given, **options: print(sys._getframe(1).f_globals.get("__name__")) or change(*given, **options)

for name in "filterwarnings", "simplefilter", "resetwarnings":
    setattr(warnings, name, watched(getattr(warnings, name)))
import shoal
for module in pkgutil.walk_packages(shoal.__path__, "shoal."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
""")
    assert "numpy" in callers
    assert [caller for caller in callers if caller.partition(".")[0] == "shoal"] == []


def test_kmeans_in_threads_is_silent_about_equal_vectors_and_leaves_the_filters_as_they_were(recwarn):
    def cluster(seed):
        return kmeans(np.ones((20, 2), np.float32), np.ones(20), 3, seed)

    cluster(0)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(cluster, range(24)))
    assert warnings.filters == before
    assert not [warning for warning in recwarn if "distinct clusters" in str(warning.message)]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """A file stands where each folder would be, as permissions do not stop root."""
    caller = "\n@compiled\ndef draw(odds):\n    return draw_topic(odds, 2.5, 0)\n"
    (tmp_path / "kernels.py").write_text(Path(sampling.__file__).read_text() + caller)
    for name in "__pycache__", "home":
        (tmp_path / name).touch()
    bare = {"HOME": str(tmp_path / "home"), "PYTHONPATH": os.pathsep.join(sys.path)}
    assert run("import kernels, numpy; print(kernels.draw(numpy.ones(4)))", cwd=tmp_path, env=bare) == ["2"]
