from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from shoal import device
from shoal.evaluation.scores import accuracy
from shoal.methods.arl import kernel, method
from shoal.methods.arl.bags import Bags
from shoal.methods.arl.method import ArlAdvSettings
from shoal.methods.arl.reference import RowAdam, TorchTrainer, adversarial_loss, objective
from shoal.methods.arl.rule import Rule, plan_epoch
from shoal.methods.contract import Features, Problem
from shoal.text.tokens import Tokens

RULES = [
    ArlAdvSettings(batch_size=8, negatives=4, **changes).rule()
    for changes in (
        {},
        {"alpha": 0},
        {"perturbation": "random"},
        {"perturbation": "words"},
        {"perturbation": "authors", "epsilon": 5},
        {"ranking_loss": False, "train_clusters": False},
        {"pointwise_loss": False, "train_words": False},
    )
] + [Rule(batch_size=8, negatives=4, alpha=0.5, epsilon=3.0, reach=2.0)]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


def small(seed=0):
    """30 texts over 120 words, 12 dimensions and 5 clusters, as a trainer takes them."""
    rng = np.random.default_rng(seed)
    tokens = Tokens.from_lists([rng.integers(120, size=rng.integers(1, 7)) for _ in range(30)], 120)
    reals = rng.uniform(1, 3, 30), rng.normal(size=(120, 12)), rng.normal(size=(5, 12))
    return tokens.ids, tokens.offsets, *(array.astype(np.float32) for array in reals)


def trainer_of(kind, rule, *device, seeds=(0, 1)):
    return kind(*small()[:4], np.stack([small(seed)[4] for seed in seeds]), rule, *device)


def plans(rule, seeds=(0, 1), epoch=0):
    return [plan_epoch(np.random.default_rng([seed, epoch]), 30, (5, 12), rule) for seed in seeds]


def train(kind, rule, *device, seeds=(0, 1)):
    """The losses, the words and the clusters, each with a row for each seed."""
    trainer = trainer_of(kind, rule, *device, seeds=seeds)
    losses = [trainer.run_epoch(plans(rule, seeds, epoch)) for epoch in range(3)]
    return np.transpose(losses), *map(np.stack, zip(*map(trainer.parameters, range(len(seeds))), strict=True))


def small_problem():
    ids, offsets, weights, words, _ = small()
    return Problem(Features(Tokens(ids, offsets, 120)), weights, 3, words)


def topics(n=600):
    """Texts on four topics with ten words each, and each text's topic. The last topic has the last three texts."""
    rng = np.random.default_rng(0)
    labels = np.append(np.sort(rng.integers(3, size=n - 3)), [3, 3, 3])
    tokens = Tokens.from_lists([10 * label + rng.integers(10, size=4) for label in labels], 40)
    words = np.repeat(np.eye(4, 12), 10, axis=0) + rng.normal(0, 0.1, (40, 12))
    return Problem(Features(tokens), np.ones(n, np.float32), 3, words.astype(np.float32)), labels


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
    by_kernel, by_torch = train(kernel.NumbaTrainer, rule), train(TorchTrainer, rule, "cpu")
    moved = [not np.array_equal(after[0], before) for after, before in zip(by_kernel[1:], small()[3:], strict=True)]
    assert moved == [rule.word_rate > 0, rule.cluster_rate > 0]
    for found, expected in zip(by_kernel, by_torch, strict=True):
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("rule", RULES)
def test_seeds_in_one_batched_model_train_as_they_do_alone(rule):
    together = train(TorchTrainer, rule, "cpu", seeds=(0, 1, 2))
    for seed in range(3):
        for found, expected in zip(together, train(TorchTrainer, rule, "cpu", seeds=(seed,)), strict=True):
            assert found[seed] == pytest.approx(expected[0], abs=1e-5)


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
        rows = in_batch[:, 0].nonzero(as_tuple=True)
        ours.step(gradient[rows], rows)
        theirs.grad = gradient.to_sparse(1)
        optimiser.step()
    torch.testing.assert_close(ours.values, theirs.detach(), atol=1e-4, rtol=0)


class Operations(TorchDispatchMode):
    """Notes each operation, with the shapes and devices of the tensors that go in."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        flat = [x for argument in arguments for x in (argument if isinstance(argument, list) else [argument])]
        self.seen.append((operation, [(x.shape, x.device.type) for x in flat if isinstance(x, torch.Tensor)]))
        return operation(*arguments, **options or {})


@pytest.mark.parametrize("rule", RULES[:5])
def test_every_step_has_the_same_shapes_and_stays_on_the_device(rule):
    # A meta tensor has no values, so any read raises. The last step has 6 texts, where the others have 8.
    trainer = trainer_of(TorchTrainer, rule, "meta")
    traces = []
    for step in trainer.send(plans(rule))[0], trainer.send(plans(rule, epoch=1))[-1]:
        with Operations() as operations:
            assert trainer.take_steps([step]).is_meta
        traces.append(operations.seen)
    assert traces[0] == traces[1]
    assert {device for _, tensors in traces[0] for _, device in tensors} == {"meta"}


def test_a_step_keeps_all_its_state_in_tensors_that_stay_put():
    """A CUDA graph replays one step's kernels on the same memory, and runs no Python."""
    trainer = trainer_of(TorchTrainer, RULES[0], "cpu")

    def state():
        values = [
            *trainer.inputs,
            *(x for part in (trainer, trainer.word_adam, trainer.cluster_adam) for x in vars(part).values()),
        ]
        return [
            x.data_ptr() if isinstance(x, torch.Tensor) else x
            for x in values
            if isinstance(x, torch.Tensor | int | float)
        ]

    before, steps = state(), trainer.send(plans(RULES[0]))
    trainer.take_steps(steps)
    assert state() == before
    assert trainer.word_adam.steps == len(steps)


def test_a_very_long_text_is_read_whole_and_widens_a_step_only_by_its_distinct_words():
    texts = [np.arange(50_000) % 300, *([300 + 2 * n, 301 + 2 * n] for n in range(200))]
    tokens = Tokens.from_lists(texts, 700)
    laid = Bags(tokens.ids, tokens.offsets, 700, 4, 2, "cpu")
    assert laid.width == 300 + 5 * 2 + 1
    # The most distinct words, and then the most entries, that a step can have.
    rows = np.array([[0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 0, 0]])
    for drawn, words, shares in zip(rows, *laid.lay_out(torch.tensor(rows)), strict=True):
        expected = tokens.counts[drawn].toarray() / tokens.lengths[drawn, None]
        assert (shares @ torch.eye(701)[words])[:, :700].numpy() == pytest.approx(expected)


@pytest.mark.parametrize("seeds_at_once", [4, 1])
def test_each_seed_of_a_batch_stops_by_itself_and_groups_change_nothing(monkeypatch, seeds_at_once):
    settings, seeds, found = ArlAdvSettings(learning_rate=0.3, tolerance=0.001, epochs=6), range(4), []
    expected = method.fit(small_problem(), settings, seeds)
    assert len({fit.kept_epoch for fit in expected}) > 1

    send = TorchTrainer.send
    monkeypatch.setattr(TorchTrainer, "send", lambda self, plans: found.append(len(plans)) or send(self, plans))
    monkeypatch.setattr(device, "CPU_BYTES", 2**30 if seeds_at_once > 1 else 1)
    batched = method.fit(small_problem(), settings.model_copy(update={"backend": "torch", "device": "cpu"}), seeds)
    assert set(found) == {seeds_at_once}
    for fit, alone in zip(batched, expected, strict=True):
        assert (fit.kept_epoch, len(fit.epochs)) == (alone.kept_epoch, len(alone.epochs))
        assert fit.model.clusters == pytest.approx(alone.model.clusters, abs=1e-2)


def test_a_fit_on_a_sample_trains_on_no_more_and_assigns_every_text(monkeypatch):
    (problem, labels), sizes = topics(), set()
    monkeypatch.setattr(method, "plan_epoch", lambda rng, n, *rest: sizes.add(n) or plan_epoch(rng, n, *rest))
    (fit,) = method.fit(problem, ArlAdvSettings(sample=90, epochs=2), [0])
    assert sizes == {90}
    assert np.array_equal(fit.epochs[fit.kept_epoch].clusters, fit.model.assign(problem.features)[0])
    assert accuracy(labels[:-3], fit.epochs[fit.kept_epoch].clusters[:-3]) == 1


def test_a_refresh_on_a_sample_keeps_a_tiny_cluster():
    problem, labels = topics()
    (fit,) = method.fit(replace(problem, k=4, start=labels), ArlAdvSettings(sample=5, epochs=1), [0])
    assert np.array_equal(fit.model.assign(problem.features)[0], labels)


def test_training_stops_when_the_evidence_falls_and_keeps_the_epoch_before(monkeypatch):
    problem = small_problem()
    falling = iter([-100.0, -99.0, -99.9, -100.1, -90.0])
    with monkeypatch.context() as patch:
        patch.setattr(method, "evidence", lambda *_: next(falling))
        (stopped,) = method.fit(problem, ArlAdvSettings(), [0])
    (two_epochs,) = method.fit(problem, ArlAdvSettings(epochs=2, tolerance=None), [0])
    assert (stopped.kept_epoch, len(stopped.epochs)) == (2, 4)
    assert np.array_equal(stopped.model.words, two_epochs.model.words)


@pytest.mark.cuda
@needs_gpu
def test_a_card_takes_the_same_steps_as_the_cpu_and_repeats_them():
    cpu, card, again = (train(TorchTrainer, RULES[0], device) for device in ("cpu", "cuda", "cuda"))
    for expected, found, repeated in zip(cpu, card, again, strict=True):
        assert found == pytest.approx(expected, abs=1e-3)
        assert np.array_equal(found, repeated)


@pytest.mark.cuda
@needs_gpu
def test_a_card_does_not_synchronise_inside_an_epoch():
    trainer = trainer_of(TorchTrainer, RULES[0], "cuda")
    steps = trainer.send(plans(RULES[0]))
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.take_steps(steps)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite().all()


@pytest.mark.cuda
@needs_gpu
def test_a_card_fits_several_seeds_as_the_cpu_does():
    settings = (ArlAdvSettings(device=device, epochs=2, tolerance=None) for device in ("cpu", "cuda"))
    for expected, found in zip(*(method.fit(small_problem(), each, range(3)) for each in settings), strict=True):
        assert found.model.clusters == pytest.approx(expected.model.clusters, abs=1e-3)
