import numpy as np
import pytest
import torch

from shoal import ShoalError
from shoal.methods.arl import kernel, method
from shoal.methods.arl.reference import RowAdam, TorchTrainer, adversarial_loss, objective
from shoal.methods.arl.rule import Rule, plan_epoch
from shoal.methods.arl.settings import ArlAdvSettings
from shoal.methods.core.contract import Features, Problem
from shoal.methods.core.device import resolve_device
from shoal.text.tokens import Tokens

RULES = [Rule(batch_size=8), Rule(batch_size=8, alpha=0.0), Rule(batch_size=8, alpha=0.5, epsilon=3.0, reach=2.0)]
needs_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA card")


def small(seed=0):
    """30 texts over 120 words, 12 dimensions and 5 clusters, as a trainer takes them."""
    rng = np.random.default_rng(seed)
    tokens = Tokens.from_lists([rng.integers(120, size=rng.integers(1, 7)) for _ in range(30)], 120)
    reals = rng.uniform(1, 3, 30), rng.normal(size=(120, 12)), rng.normal(size=(5, 12))
    return tokens.ids, tokens.offsets, *(array.astype(np.float32) for array in reals)


def train(trainer):
    rng = np.random.default_rng(0)
    losses = [trainer.run_epoch(plan_epoch(rng, 30, 8, 4)) for _ in range(3)]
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
    parameters = kernel.Parameter.of(words), kernel.Parameter.of(clusters)
    loss = kernel.backpropagate(ids, offsets, weights, *parameters, rows, 6, rule, kernel.Scratch.of(8, 4, 5, 12))

    leaves = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in (words, clusters)]
    means = torch.stack([leaves[0][ids[offsets[row] : offsets[row + 1]].tolist()].mean(dim=0) for row in rows])
    shares = torch.tensor(weights[:6] / weights[:6].sum(), dtype=torch.float64)
    expected = adversarial_loss(means[:6], means[6:], leaves[1], shares, torch.tensor(rows[:6, None] != rows[6:]), rule)
    assert loss == pytest.approx(expected.item(), abs=1e-5)
    for parameter, gradient in zip(parameters, torch.autograd.grad(expected, leaves), strict=True):
        assert parameter.gradient == pytest.approx(gradient.numpy(), abs=2e-5)


@pytest.mark.parametrize("rule", RULES)
def test_the_two_back_ends_take_the_same_steps(rule):
    by_kernel, by_torch = train(kernel.NumbaTrainer(*small(), rule)), train(TorchTrainer(*small(), rule, "cpu"))
    assert np.abs(by_kernel[1] - small()[3]).max() > 0.05
    for found, expected in zip(by_kernel, by_torch, strict=True):
        assert found == pytest.approx(expected, abs=1e-3)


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
    assert trainer.take_steps(trainer.send(plan_epoch(np.random.default_rng(0), 30, 8, 4))).is_meta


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
    steps = trainer.send(plan_epoch(np.random.default_rng(0), 30, 8, 4))
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.take_steps(steps)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
