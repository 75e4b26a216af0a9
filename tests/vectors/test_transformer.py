import hashlib
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from sentence_transformers import SentenceTransformer
from transformers import AutoConfig, AutoModel, BertConfig, BertModel, BertTokenizer

from shoal import ShoalError
from shoal.vectors.encoder import SentenceEncoder
from shoal.vectors.transformer import bert, hub, quantised
from shoal.vectors.transformer.general import GeneralTransformer
from shoal.vectors.transformer.half import HalfBert
from shoal.vectors.transformer.hub import ENGLISH, MULTILINGUAL
from shoal.vectors.transformer.model import load_transformer, reload_transformer
from shoal.vectors.transformer.quantised import QuantisedBert
from shoal.vectors.transformer.recipe import digest_weights, read_recipe

WORDS = ["my", "card", "Card", "was", "lost", "stolen", "refund", "late", "parcel", "query"]
RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(RANDOM.choice(WORDS, RANDOM.integers(1, 20))) for _ in range(40)]
ODD = ["", " \n", "🦩🦩", "my \ud83d card", "my\0card", "lost card " * 10_000, "x" * 100_000]
PROSE = [
    "Why does my bread go flat in the oven?",
    "CARD DECLINED at the airport, again!!",
    "Die Lieferung kam drei Tage zu spät",
    "我的包裹还没有到",
    "refund",
    "",
    "The train was late. " * 30 + "Bake the loaf for an hour. " * 30,
]


def write(file, **changes):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | changes))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A small, random, cased BERT, laid out as the models on the hub are."""
    folder = tmp_path_factory.mktemp("bert")
    vocabulary = {word: n for n, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 100, "num_hidden_layers": 2, "num_attention_heads": 4}
    network = BertModel(BertConfig(vocab_size=len(vocabulary), **sizes))
    for weights in network.parameters():
        weights.data += 0.15 * torch.randn_like(weights)
    network.save_pretrained(folder)
    modules = [
        {"name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for n, (path, kind) in enumerate([("", "Transformer"), ("1_Pooling", "Pooling")])
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    write(folder / "1_Pooling/config.json", word_embedding_dimension=48, pooling_mode_mean_tokens=True)
    write(folder / "sentence_bert_config.json", max_seq_length=32)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


@pytest.fixture(params=["onnx", "torch"])
def model(request, original):
    return QuantisedBert(read_recipe(original)) if request.param == "onnx" else GeneralTransformer(original, "cpu")


def cosines(model, folder, texts):
    expected = SentenceTransformer(str(folder), device="cpu").encode(texts, normalize_embeddings=True)
    return (model.encode(texts) * expected).sum(axis=1)


@pytest.mark.usefixtures("mirror")
@pytest.mark.parametrize("name", [ENGLISH, pytest.param(MULTILINGUAL, marks=pytest.mark.slow)])
def test_the_default_models_agree_with_sentence_transformers(name):
    model = load_transformer(name)
    assert isinstance(model, QuantisedBert)
    assert cosines(model, hub.model_folder(name), PROSE).min() > 0.99
    texts = [f"{text} {n}" for text in PROSE[:5] for n in range(4)]
    assert np.array_equal(model.encode(texts), np.concatenate([model.encode([text]) for text in texts]))


NO_MEAN = {"pooling_mode_mean_tokens": False}
PROMPT = {"prompts": {"query": "query late "}, "default_prompt_name": "query"}


@pytest.mark.parametrize(
    ("file", "changes", "runtime"),
    [
        ("config.json", {}, QuantisedBert),
        ("sentence_bert_config.json", {"max_seq_length": 5}, QuantisedBert),
        ("sentence_bert_config.json", {"do_lower_case": True}, QuantisedBert),
        ("tokenizer_config.json", {"do_lower_case": True}, QuantisedBert),
        ("config_sentence_transformers.json", PROMPT, QuantisedBert),
        ("1_Pooling/config.json", NO_MEAN | {"pooling_mode_cls_token": True}, QuantisedBert),
        ("1_Pooling/config.json", NO_MEAN | {"pooling_mode_max_tokens": True}, GeneralTransformer),
        ("1_Pooling/config.json", {"pooling_mode_cls_token": True}, GeneralTransformer),
        ("config.json", {"hidden_act": "relu"}, GeneralTransformer),
    ],
)
def test_a_models_settings_are_honoured(folder, file, changes, runtime):
    write(folder / file, **changes)
    model = load_transformer(str(folder))
    assert isinstance(model, runtime)
    assert cosines(model, folder, TEXTS[:12]).min() > 0.999


def test_a_vector_is_the_same_alone_in_any_batch_and_on_any_number_of_threads(original, monkeypatch):
    model = QuantisedBert(read_recipe(original))
    model.threads = 1
    alone = np.concatenate([model.encode([text]) for text in TEXTS])
    assert np.array_equal(model.encode(TEXTS), alone)
    model.threads = 3
    monkeypatch.setattr(quantised, "TEXTS_IN_ROUND", 17)
    assert np.array_equal(model.encode(TEXTS[::-1]), alone[::-1])


@pytest.mark.parametrize("family", ["mpnet", "roberta", "xlm-roberta"])
def test_the_other_families_take_the_fast_paths_and_keep_their_fingerprints(folder, family):
    sizes = {"hidden_size": 48, "intermediate_size": 100, "num_hidden_layers": 2, "num_attention_heads": 4}
    torch.manual_seed(0)
    network = AutoModel.from_config(AutoConfig.for_model(family, vocab_size=15, pad_token_id=1, **sizes))
    for name, weights in network.named_parameters():
        weights.data += (1 if "relative" in name else 0.15) * torch.randn_like(weights)
    network.save_pretrained(folder)
    write(folder / "sentence_bert_config.json", max_seq_length=200)
    texts, model = [*TEXTS[:12], " ".join(TEXTS)], load_transformer(str(folder))
    assert isinstance(model, QuantisedBert)
    assert cosines(model, folder, texts).min() > 0.999
    assert cosines(load_transformer(str(folder), "cpu:0"), folder, texts).min() > 0.99999
    assert np.array_equal(model.encode(texts), np.concatenate([model.encode([text]) for text in texts]))
    assert model.fingerprint == hashlib.sha256(f"{digest_weights(folder)}None".encode()).hexdigest()[:16]
    as_released = SentenceEncoder(str(folder), model.fingerprint, 48, "cpu").embed(texts, None)
    np.testing.assert_allclose(as_released, GeneralTransformer(folder, "cpu").encode(texts), atol=1e-6)


def test_any_other_model_is_batched_and_keeps_the_order_of_the_texts(original):
    model = GeneralTransformer(original, "cpu")
    np.testing.assert_allclose(model.encode(TEXTS), np.concatenate([model.encode([text]) for text in TEXTS]), atol=1e-5)


def test_odd_texts_get_unit_vectors_and_are_counted(model):
    counts = []
    vectors = model.encode(ODD, counts.append)
    assert (vectors.shape, vectors.dtype, sum(counts)) == ((len(ODD), model.dimensions), np.float32, len(ODD))
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert model.encode([]).shape == (0, 48)


def test_unsigned_weights_give_the_same_vectors(original, monkeypatch):
    expected = load_transformer(str(original)).encode(TEXTS)
    monkeypatch.setattr(bert, "signed_products_are_exact", lambda: False)
    assert np.array_equal(QuantisedBert(read_recipe(original)).encode(TEXTS), expected)


def test_the_fingerprint_follows_the_weights_and_not_the_file(original, folder):
    model = load_transformer(str(original))
    SentenceTransformer(str(original), device="cpu").save(str(folder / "saved"), create_model_card=False)
    saved = load_transformer(str(folder / "saved"))
    assert saved.fingerprint == model.fingerprint == GeneralTransformer(original, "cpu").fingerprint
    assert np.array_equal(saved.encode(TEXTS), model.encode(TEXTS))
    weights = load_file(original / "model.safetensors")
    weights["encoder.layer.1.output.dense.bias"][-1] += 1
    save_file(weights, folder / "model.safetensors")
    assert load_transformer(str(folder)).fingerprint != model.fingerprint


def test_e5_gets_its_prompt_but_not_in_a_model_that_was_fitted_without(original, tmp_path):
    plain, e5 = load_transformer(str(original)), str(shutil.copytree(original, tmp_path / "e5-small-v2"))
    assert np.array_equal(load_transformer(e5).encode(["late"]), plain.encode(["query: late"]))
    assert np.array_equal(reload_transformer(e5, "cpu", plain.fingerprint).encode(["late"]), plain.encode(["late"]))


def test_the_fingerprint_follows_the_prompt(original, folder):
    prompts = {"prompts": {"topic": "about "}, "default_prompt_name": "topic"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    assert load_transformer(str(folder)).fingerprint != load_transformer(str(original)).fingerprint


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_model_is_explained(folder, file):
    (folder / file).write_bytes((folder / file).read_bytes()[:-100])
    with pytest.raises(ShoalError, match=r"could not be loaded.*encoder: none"):
        load_transformer(str(folder))


def test_a_saved_encoder_finds_its_commit_when_the_cache_has_moved_on(original, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    store = tmp_path / "models--someone--moved"
    earlier, later = (shutil.copytree(original, store / "snapshots" / commit) for commit in ("earlier", "later"))
    write(later / "sentence_bert_config.json", max_seq_length=3)
    (store / "refs").mkdir()
    (store / "refs/main").write_text("later")
    fitted = load_transformer(str(original))
    encoder = SentenceEncoder("someone/moved", fitted.fingerprint, 48, "cpu")
    assert np.array_equal(encoder.embed(TEXTS, None), fitted.encode(TEXTS))
    shutil.rmtree(earlier)
    with pytest.raises(ShoalError, match="has changed since"):
        encoder.embed(TEXTS, None)


def test_a_missing_folder_or_extra_is_explained(folder, monkeypatch):
    with pytest.raises(ShoalError, match="no folder"):
        load_transformer(str(folder / "absent"))
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    write(folder / "config.json", hidden_act="relu")
    with pytest.raises(ShoalError, match=r"shoal\[encoders\]"):
        load_transformer(str(folder))


def test_the_fast_runtime_needs_no_torch_and_keeps_no_telemetry(original, tmp_path):
    script = (
        "import os, sys; from shoal.vectors.transformer.model import load_transformer\n"
        "assert not {'onnxruntime', 'huggingface_hub'} & sys.modules.keys()\n"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == os.environ['HF_HUB_DISABLE_TELEMETRY'] == '1'\n"
        "load_transformer(sys.argv[1]).encode(['card'])\n"
        "assert 'torch' not in sys.modules"
    )
    bare = {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}  # ONNX Runtime keeps none if CI is set.
    subprocess.run([sys.executable, "-c", script, original], check=True, env=bare)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_the_runtime_for_a_card_agrees_with_sentence_transformers(folder, pooling):
    write(
        folder / "1_Pooling/config.json",
        pooling_mode_mean_tokens=pooling == "mean",
        pooling_mode_cls_token=pooling == "cls",
    )
    model = load_transformer(str(folder), "cpu:0")
    assert isinstance(model, HalfBert)
    assert cosines(model, folder, TEXTS).min() > 0.9999
    assert np.isfinite(model.encode(ODD)).all()
    assert model.fingerprint == load_transformer(str(folder)).fingerprint
