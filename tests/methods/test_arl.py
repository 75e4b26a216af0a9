import numpy as np
import pytest
import torch

from shoal import ShoalError
from shoal.device import resolve_device
from shoal.methods.arl import kernel, method
from shoal.methods.arl.reference import RowAdam, TorchTrainer, adversarial_loss, objective
from shoal.methods.arl.rule import Rule, plan_epoch
from shoal.methods.arl.settings import ArlAdvSettings
from shoal.methods.core.contract import Features, Problem
from shoal.text.tokens import Tokens

RULES = [
    ArlAdvSettings(batch_size=8, **changes).rule()
    for changes in (
        {},
        {"alpha": 0},
        {"perturbation": "random"},
        {"perturbation": "words"},
        {"perturbation": "authors", "epsilon": 5},
        {"ranking_loss": False, "train_clusters": False},
        {"pointwise_loss": False, "train_words": False},
    )
] + [Rule(batch_size=8, alpha=0.5, epsilon=3.0, reach=2.0)]
needs_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA card")


def small(seed=0):
    """30 texts over 120 words, 12 dimensions and 5 clusters, as a trainer takes them."""
    rng = np.random.default_rng(seed)
    tokens = Tokens.from_lists([rng.integers(120, size=rng.integers(1, 7)) for _ in range(30)], 120)
    reals = rng.uniform(1, 3, 30), rng.normal(size=(120, 12)), rng.normal(size=(5, 12))
    return tokens.ids, tokens.offsets, *(array.astype(np.float32) for array in reals)


def train(trainer):
    rng = np.random.default_rng(0)
    losses = [trainer.run_epoch(plan_epoch(rng, 30, 4, (5, 12), trainer.rule)) for _ in range(3)]
    return np.array(losses), *trainer.parameters()


def test_the_objective_matches_a_case_worked_by_hand():
    # Logits (ln 3, 0) give attention (3/4, 1/4), so cos(d, r) = 3 / sqrt(10). The negatives' cosines are 0 and -1.
    text, negatives = torch.tensor([[np.log(3), 0.0]]).float(), torch.tensor([[0.0, 2.0], [-1.0, 0.0]])
    own = 3 / np.sqrt(10)
    found = objective(text, negatives, torch.eye(2), torch.ones(1), torch.ones(1, 2), Rule())
    assert float(found) == pytest.approx((1 - own) / 2 - own)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_gradients_are_autograds(rule, seed):
    ids, offsets, weights, words, clusters = small(seed)
    rows = np.array([0, 1, 2, 3, 4, 5, 20, 21, 3, 22])  # Text 3 is also drawn as a negative.
    shares, noise = weights[:6] / weights[:6].sum(), words[:5].copy()
    parameters = kernel.Parameter.of(words), kernel.Parameter.of(clusters)
    loss = kernel.backpropagate(ids, offsets, *parameters, rows, shares, noise, rule, kernel.Scratch.of(8, 4, 5, 12))

    def j(words, clusters):
        means = torch.stack([words[ids[offsets[row] : offsets[row + 1]].tolist()].mean(dim=0) for row in rows])
        others = torch.tensor(rows[:6, None] != rows[6:])
        return objective(means[:6], means[6:], clusters, torch.tensor(shares).double(), others, rule)

    leaves = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in (words, clusters)]
    expected = adversarial_loss(j, *leaves, torch.tensor(noise), rule)
    assert loss == pytest.approx(expected.item(), abs=1e-5)
    for parameter, gradient in zip(parameters, torch.autograd.grad(expected, leaves), strict=True):
        assert parameter.gradient == pytest.approx(gradient.numpy(), abs=2e-5)


@pytest.mark.parametrize("rule", RULES)
def test_the_two_back_ends_take_the_same_steps(rule):
    by_kernel, by_torch = train(kernel.NumbaTrainer(*small(), rule)), train(TorchTrainer(*small(), rule, "cpu"))
    moved = [not np.array_equal(after, before) for after, before in zip(by_kernel[1:], small()[3:], strict=True)]
    assert moved == [rule.word_rate > 0, rule.cluster_rate > 0]
    for found, expected in zip(by_kernel, by_torch, strict=True):
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("perturbation", "expected"),
    # With J = 3 w + (3, 4) . C_0 + (0, 12) . C_1 at zero, the loss is J at the perturbation, times alpha = 2.
    [("clusters", 2 * (5 + 12)), ("authors", 2 * -13), ("words", 2 * 3), ("random", 2 * (3 - 12))],
)
def test_each_perturbation_has_its_length_and_direction(perturbation, expected):
    def j(words, clusters):
        return 3 * words.sum() + (clusters * torch.tensor([[3.0, 4.0], [0.0, 12.0]])).sum()

    leaves = torch.zeros(1, 1, requires_grad=True), torch.zeros(2, 2, requires_grad=True)
    rule = ArlAdvSettings(alpha=2, perturbation=perturbation).rule()
    assert adversarial_loss(j, *leaves, torch.tensor([[7.0, 0.0], [0.0, -2.0]]), rule).item() == pytest.approx(expected)


def test_row_adam_is_torchs_sparse_adam():
    generator = torch.Generator().manual_seed(0)
    ours, theirs = RowAdam(torch.zeros(6, 3), 0.1), torch.zeros(6, 3, requires_grad=True)
    optimiser = torch.optim.SparseAdam([theirs], lr=0.1)
    for _ in range(8):
        in_batch = (torch.rand(6, 1, generator=generator) < 0.5).float()
        gradient = torch.randn(6, 3, generator=generator) * in_batch
        ours.step(gradient, in_batch)
        theirs.grad = gradient.to_sparse(1)
        optimiser.step()
    torch.testing.assert_close(ours.values, theirs.detach(), atol=1e-4, rtol=0)


def test_an_epochs_steps_read_nothing_back_from_the_device():
    # A meta tensor has no values, so any read raises, as does mixing in a tensor from the CPU.
    trainer = TorchTrainer(*small(), RULES[0], "meta")
    assert trainer.take_steps(trainer.send(plan_epoch(np.random.default_rng(0), 30, 4, (5, 12), trainer.rule))).is_meta


def test_training_stops_when_the_evidence_falls_and_keeps_the_epoch_before(monkeypatch):
    ids, offsets, weights, words, _ = small()
    problem = Problem(Features(Tokens(ids, offsets, 120)), weights, 3, words)
    falling = iter([-100.0, -99.0, -99.9, -100.1, -90.0])
    with monkeypatch.context() as patch:
        patch.setattr(method, "evidence", lambda *_: next(falling))
        (stopped,) = method.fit(problem, ArlAdvSettings(), [0])
    (two_epochs,) = method.fit(problem, ArlAdvSettings(epochs=2, tolerance=None), [0])
    assert (stopped.kept_epoch, len(stopped.epochs)) == (2, 4)
    assert np.array_equal(stopped.model.words, two_epochs.model.words)


def test_cuda_without_a_card_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(ShoalError, match="Set device to auto or cpu"):
        resolve_device("cuda")


@pytest.mark.cuda
@needs_card
def test_a_card_takes_the_same_steps_as_the_cpu_and_repeats_them():
    cpu, card, again = (train(TorchTrainer(*small(), RULES[0], device)) for device in ("cpu", "cuda", "cuda"))
    for expected, found, repeated in zip(cpu, card, again, strict=True):
        assert found == pytest.approx(expected, abs=1e-3)
        assert np.array_equal(found, repeated)


@pytest.mark.cuda
@needs_card
def test_a_card_does_not_synchronise_inside_an_epoch():
    trainer = TorchTrainer(*small(), RULES[0], "cuda")
    steps = trainer.send(plan_epoch(np.random.default_rng(0), 30, 4, (5, 12), trainer.rule))
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.take_steps(steps)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
