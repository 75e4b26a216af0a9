"""The torch paths, on CPU tensors and on a GPU if there is one, and what happens when a GPU fails."""

import os
import sys
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch.utils._python_dispatch import TorchDispatchMode

import shoal
from planted import planted
from shoal import ShoalError, device
from shoal.corpora.source import Source
from shoal.evaluation.scores import accuracy
from shoal.methods.blend import method as blend
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus
from shoal.methods.graph import gpu_products
from shoal.methods.graph.gpu_products import GpuProducts
from shoal.methods.graph.products import ON_CPU
from shoal.settings.plan import OWN, plan_own_texts
from shoal.store.encodings import read_encodings
from shoal.store.layout import Layout
from shoal.store.tables import write_table
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.vectors import encoder
from shoal.vectors.geometry import quantise, unit
from shoal.vectors.transformer.half import HalfBert
from shoal.vectors.transformer.hub import ENGLISH, model_folder
from shoal.vectors.transformer.model import load_transformer
from shoal.vectors.transformer.recipe import read_recipe

TEXTS, LABELS = planted(20)
FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 4 GiB")
OLD = RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for it in the docs.")
REAL = pytest.param(
    "cuda", marks=[pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]
)


def plug_in(monkeypatch, name):
    """From now on, `auto` and `cuda` mean this device."""
    monkeypatch.setattr(device, "GPU", name)
    monkeypatch.setattr(device, "_has_failed", False)
    monkeypatch.setattr(device, "_has_cuda_driver", lambda: True)
    monkeypatch.setattr(device, "_fault_of", cache(device._fault_of.__wrapped__))
    return name


@pytest.fixture(params=["cpu:0", REAL])
def gpu(request, monkeypatch):
    return plug_in(monkeypatch, request.param)


@pytest.fixture
def simulated(monkeypatch):
    return plug_in(monkeypatch, "cpu:0")


@pytest.fixture(scope="module")
def news():
    """`make gpu` runs this file without conftest.py, so it cannot use the `mirror` fixture."""
    if not os.environ.get("SHOAL_MIRROR"):
        pytest.skip("needs a real corpus: set SHOAL_MIRROR to a folder of <corpus>/<file>")
    (file,) = Path(os.environ["SHOAL_MIRROR"], "googlenews").glob("News*")
    table = pd.read_json(file, lines=True)
    return table["textCleaned"].tolist(), pd.factorize(table["clusterNo"])[0]


def fail(monkeypatch, owner, name, error, after=0):
    calls, works = [], getattr(owner, name)

    def failing(*arguments, **options):
        calls.append(1)
        if len(calls) > after:
            raise error
        return works(*arguments, **options)

    monkeypatch.setattr(owner, name, failing)


def fit(where="auto", **settings):
    return shoal.Clusterer(3, settings={"device": where, **settings}).fit(TEXTS)


@pytest.mark.slow
def test_blend_on_the_gpu_matches_the_tuned_path_on_googlenews(gpu, news, monkeypatch):
    """The paths break ties between neighbours differently, which can move one seed's ACC as another seed would."""
    texts, labels = news
    tokens = preprocess(texts, PreprocessSettings())[1]
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    tuned, half = load_transformer(ENGLISH).encode(texts), load_transformer(ENGLISH, gpu).encode(texts[::20])
    cosines = (tuned[::20] * half).sum(axis=1)
    assert np.quantile(cosines, 0.01) >= 0.998  # What is left is the CPU's rounding to eight bits.
    assert cosines.min() >= 0.997
    features, means = Features(tokens, vectors=quantise(tuned)), {}
    for where in ("cpu", "cuda"):
        outcomes = fit_corpus(blend.BLEND, blend.BlendSettings(device=where), features, len(set(labels)), range(3))
        means[where] = fmean(accuracy(labels, outcome.clusters) for outcome in outcomes)
    print(f"Cosines: mean {cosines.mean():.4f}, least {cosines.min():.5f}. ACC: {means}")
    assert means["cuda"] == pytest.approx(means["cpu"], abs=0.01)
    model = outcomes[0].clustering.model
    assert np.array_equal(model.on("cpu").assign(features)[0], model.assign(features)[0])


@given(st.integers(2, 40), st.integers(1, 500), st.integers(0, 99))
def test_the_products_are_those_of_the_cpu_in_blocks_of_any_size(texts, numbers, seed):
    rng, products = np.random.default_rng(seed), GpuProducts("cpu:0")
    vectors, columns = unit(rng.standard_normal((texts, 6), "f4")), rng.standard_normal((6, 4), "f4")
    words = sparse.random_array((texts, 6), density=0.3, format="csr", dtype="f4", rng=rng)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gpu_products, "memory_budget", lambda _: 4 * numbers)
        for rows in (vectors, words, words[:0]):
            np.testing.assert_allclose(products.times(rows, columns), rows @ columns, atol=1e-5)
        assert np.array_equal(products.nearest(vectors, columns.T), (vectors @ columns).argmax(axis=1))
        found, expected = (each.neighbours(vectors, words, 0.25, texts // 2) for each in (products, ON_CPU))
    assert np.array_equal(np.sort(found), np.sort(expected))


class Places(TorchDispatchMode):
    """Notes where the tensors of each operation are, other than those that are being sent."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        if operation not in (torch.ops.aten._to_copy.default, torch.ops.aten.lift_fresh.default):
            flat = [x for each in arguments for x in (each if isinstance(each, list) else [each])]
            self.seen |= {x.device.type for x in flat if isinstance(x, torch.Tensor)}
        return operation(*arguments, **options or {})


def test_nothing_strays_off_the_device(monkeypatch):
    """A meta tensor has no values, so any read raises."""
    bert, products = HalfBert(read_recipe(model_folder(ENGLISH)), "meta"), GpuProducts("meta")
    monkeypatch.setattr(products, "read", lambda tensor: np.zeros(tensor.shape))
    vectors, words = np.ones((9, 4), "f4"), sparse.eye_array(9, 4, format="csr", dtype="f4")
    with Places() as places:
        assert bert.forward(torch.zeros(3, 7, dtype=torch.int32, device="meta")).shape == (3, 384)
        assert products.neighbours(vectors, words, 0.25, 2).shape == (9, 2)
        assert products.times(words, vectors.T).shape == products.times(vectors, vectors.T).shape == (9, 9)
        assert products.nearest(vectors, vectors).shape == (9,)
    assert places.seen == {"meta"}
    assert {weight.dtype for weight in bert.weights.values()} == {torch.float16}


def test_a_model_from_a_gpu_repeats_and_assigns_on_a_laptop(gpu, monkeypatch, tmp_path):
    fitted = fit("cuda")
    assert accuracy(pd.factorize(np.array(LABELS))[0], fitted.labels_) == 1
    assert np.array_equal(fit("cuda").confidence_, fitted.confidence_)
    fitted.save(tmp_path / "model")
    monkeypatch.setattr(device, "_has_cuda_driver", lambda: False)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert np.array_equal(shoal.load(tmp_path / "model").predict(TEXTS), fitted.labels_)


def test_one_setting_reaches_the_encoder_and_the_method(simulated, monkeypatch, capsys):
    plan = plan_own_texts("", Source(reader="files"), "blend", 3, "en", 0, {"device": "cuda"})
    assert plan.encodings[OWN].device == plan.methods["blend"]["device"] == "cuda"
    for owner, name in ((HalfBert, "forward"), (GpuProducts, "read")):
        fail(monkeypatch, owner, name, AssertionError("on the GPU"))
    assert len(set(fit("cpu").labels_)) == 3
    assert capsys.readouterr().err == ""


def test_a_gpu_fits_on_more_texts_unless_a_number_is_given():
    assert blend.sample_size(blend.BlendSettings(), "cpu", 100) == 30_000
    assert blend.sample_size(blend.BlendSettings(), "cuda", 100) > 60_000
    assert blend.sample_size(blend.BlendSettings(sample=5000), "cuda", 100) == 5000


def break_the_driver(monkeypatch):
    monkeypatch.setattr(device, "GPU", "cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: warnings.warn("CUDA: the driver is too old", stacklevel=1))


FAULTS = {
    "driver is too old": break_the_driver,
    "no kernel image": lambda patch: fail(patch, torch, "ones", OLD),
    "torch": lambda patch: patch.setitem(sys.modules, "torch", None),
    "out of memory": lambda patch: fail(patch, HalfBert, "forward", FULL, after=1),
    "overflows": lambda patch: patch.setattr(HalfBert, "forward", lambda _, ids: torch.full((len(ids), 384), np.inf)),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_auto_says_once_that_the_gpu_fails_and_gives_the_cpus_result_where_cuda_is_an_error(
    simulated, monkeypatch, capsys, cause
):
    expected = fit("cpu")
    FAULTS[cause](monkeypatch)
    with pytest.raises(ShoalError, match=f"{cause}.*Set device to auto or cpu"):
        fit("cuda")
    found = fit()
    assert np.array_equal(found.confidence_, expected.confidence_)
    assert np.array_equal(found.predict(TEXTS), expected.labels_)
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert line.endswith("goes on with the CPU.")


@pytest.mark.parametrize("method", ["blend", "arl_adv", "dec"])
def test_a_fit_that_fills_the_gpu_starts_again_on_the_cpu(simulated, monkeypatch, capsys, method):
    def clusterer(where):
        brief = {"blend": {"encoder": "none"}, "arl_adv": {"epochs": 1}, "dec": {"steps": 2, "pretrain_steps": 2}}
        return shoal.Clusterer(3, method=method, settings={"device": where, **brief[method]})

    expected = clusterer("cpu").fit(TEXTS)
    fail(monkeypatch, GpuProducts, "read", FULL, after=3)
    fail(monkeypatch, torch, "searchsorted" if method == "arl_adv" else "use_deterministic_algorithms", FULL)
    assert np.array_equal(clusterer("auto").fit(TEXTS).confidence_, expected.confidence_)
    assert capsys.readouterr().err.count("out of memory") == 1


def test_a_gpu_that_is_hidden_on_purpose_is_not_mentioned(simulated, monkeypatch, capsys):
    break_the_driver(monkeypatch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert (device.resolve_device("auto"), capsys.readouterr().err) == ("cpu", "")


def test_a_stored_table_never_mixes_the_vectors_of_two_devices(simulated, monkeypatch, tmp_path, capsys):
    paths = Layout(tmp_path)

    def encoded(where, count):
        plan = plan_own_texts("", Source(reader="files"), "blend", 3, "en", 0, {"device": where})
        write_table({"row": range(count), "id": [None] * count, "text": TEXTS[:count]}, paths("texts", OWN))
        for stage in ("preprocess", "encode"):
            import_module(f"shoal.stages.{stage}").main(plan, paths, OWN)
        return read_encodings(paths("encodings", OWN)), capsys.readouterr().err

    on_cpu = encoded("cpu", 60)[0]
    on_gpu, said = encoded("auto", 30)
    assert "encoded: 30" in said
    assert not np.array_equal(on_gpu, on_cpu[:30])
    assert "encoded: 10" in encoded("cuda", 40)[1]
    monkeypatch.setattr(encoder, "TEXTS_AT_ONCE", 10)
    fail(monkeypatch, HalfBert, "encode", FULL, after=1)
    assert np.array_equal(encoded("auto", 60)[0], on_cpu)
