"""One suite for every loss: against both peers on ordinary input, and against the other losses."""

from functools import partial

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

import lossbook as lb

close = partial(pytest.approx, rel=1e-11)


@pytest.fixture(params=[(7, 2), (60, 5), (301, 4)], ids=str)
def cases(request, monkeypatch):
    """The arguments of each loss. The largest case spans several blocks."""
    monkeypatch.setattr("lossbook.losses.blocks.BLOCK_SIZE", 128)
    N, K = request.param
    rng = np.random.default_rng(N)
    t, z = rng.normal(size=(2, N, K))
    labels = rng.permutation(N) % K
    return {
        lb.mse: (t, z),
        lb.mae: (t, z),
        lb.gaussian_nll: (t, z, rng.uniform(0.1, 9, N)),
        lb.binary_cross_entropy: (labels % 2, special.expit(z[:, 0])),
        lb.binary_cross_entropy_with_logits: (labels % 2, z[:, 0]),
        lb.cross_entropy: (labels, special.softmax(z, axis=1)),
        lb.cross_entropy_with_logits: (labels, z),
    }


def weights(cases):
    return np.random.default_rng(0).permutation(len(cases[lb.mse][0])) % 4


def test_against_scikit_learn_and_scipy(cases):
    t, y, beta = cases[lb.gaussian_nll]
    for w in (None, weights(cases)):
        for ours, theirs, outputs in [
            (lb.mse, metrics.mean_squared_error, t.shape[1]),
            (lb.mae, metrics.mean_absolute_error, t.shape[1]),
            (lb.binary_cross_entropy, metrics.log_loss, 1),
            (lb.cross_entropy, metrics.log_loss, 1),
        ]:
            assert ours(*cases[ours], sample_weight=w) == close(
                outputs * theirs(*cases[ours], sample_weight=w)
            )
    right = -stats.norm.logpdf(t, y, beta[:, None] ** -0.5).sum(axis=1)
    assert lb.gaussian_nll(t, y, beta, reduction="none") == close(right)


def test_against_pytorch(cases):
    torch = pytest.importorskip("torch")
    F = torch.nn.functional
    peers = {
        lb.mse: F.mse_loss,
        lb.mae: F.l1_loss,
        lb.gaussian_nll: lambda y, t, beta, **more: F.gaussian_nll_loss(y, t, 1 / beta, full=True, **more),
        lb.binary_cross_entropy: F.binary_cross_entropy,
        lb.binary_cross_entropy_with_logits: F.binary_cross_entropy_with_logits,
        lb.cross_entropy: lambda mu, t, **more: F.cross_entropy(mu.log(), t, **more),
        lb.cross_entropy_with_logits: F.cross_entropy,
    }
    for ours, (t, prediction, *beta) in cases.items():
        soft = cases[lb.cross_entropy][1][::-1].copy()
        categorical = ours.__name__.startswith("cross")
        for target in [t, soft] if categorical else [t * 1.0, soft[:, 0] if t.ndim == 1 else soft]:
            theirs = peers[ours](*map(torch.tensor, (prediction, target, *beta)), reduction="none").numpy()
            got = ours(target, prediction, *beta, reduction="none")
            assert np.allclose(got, theirs.reshape(len(t), -1).sum(axis=1), rtol=1e-11, atol=1e-14)


def test_reductions_agree_and_weights_repeat_rows(cases):
    w = weights(cases)
    for loss, arguments in cases.items():
        each = loss(*arguments, reduction="none")
        assert each.shape == w.shape
        assert np.allclose(loss(*arguments, reduction="none", sample_weight=w), w * each, rtol=1e-12)
        repeated = [np.repeat(argument, w, axis=0) for argument in arguments]
        for reduction, reduce in (("mean", np.mean), ("sum", np.sum)):
            assert loss(*arguments, reduction=reduction) == close(reduce(each))
            assert loss(*arguments, reduction=reduction, sample_weight=w) == close(
                loss(*repeated, reduction=reduction)
            )


def test_the_losses_agree_with_one_another(cases):
    t, z = cases[lb.binary_cross_entropy_with_logits]
    mu, two_logits = lb.sigmoid(z), np.c_[np.zeros_like(z), z]
    for target, rows in [(t, t), (mu[::-1], np.c_[1 - mu[::-1], mu[::-1]])]:
        binary = close(lb.binary_cross_entropy_with_logits(target, z))
        assert lb.binary_cross_entropy(target, mu) == binary
        assert lb.cross_entropy(rows, np.c_[1 - mu, mu]) == binary
        assert lb.cross_entropy_with_logits(rows, two_logits) == binary

    labels, z = cases[lb.cross_entropy_with_logits]
    categorical = close(lb.cross_entropy_with_logits(labels, z))
    for t in (labels, np.eye(z.shape[1])[labels]):
        assert lb.cross_entropy(t, lb.softmax(z)) == categorical
        assert lb.cross_entropy_with_logits(t, z + 100) == categorical

    t, y = cases[lb.mse]
    assert lb.gaussian_nll(t, y, 2) == close(lb.mse(t, y) + t.shape[1] / 2 * np.log(np.pi))


def test_each_loss_is_least_at_its_target(cases):
    t, z = cases[lb.mse]
    soft, other = lb.softmax(t), lb.softmax(z)
    for loss, target, best, worse in [
        (lb.mse, t, t, z),
        (lb.mae, t, t, z),
        (partial(lb.gaussian_nll, beta=3), t, t, z),
        (lb.binary_cross_entropy, soft, soft, other),
        (lb.binary_cross_entropy_with_logits, lb.sigmoid(t), t, z),
        (lb.cross_entropy, soft, soft, other),
        (lb.cross_entropy_with_logits, soft, t, z),
    ]:
        assert (loss(target, best, reduction="none") < loss(target, worse, reduction="none")).all()
