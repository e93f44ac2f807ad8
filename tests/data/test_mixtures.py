import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from riskviz.data import mixtures

SETS = [
    mixtures.five_classes,
    mixtures.rare_class,
    mixtures.noisy_labels,
    mixtures.moons,
    mixtures.spirals,
]


@pytest.mark.parametrize("make", SETS)
def test_the_posterior_is_calibrated_on_the_samples(make):
    mixture = make()
    X, y = mixture.sample(20_000, seed=100)
    posterior = mixture.posterior(X)
    assert posterior.mean(axis=0) == pytest.approx(np.bincount(y) / len(y), abs=0.006)
    assert (mixture.bayes(X) == y).mean() == pytest.approx(mixture.bayes_accuracy(10_000), abs=0.01)
    assert (abs(X) < (mixtures.HALF_WIDTH, mixtures.HALF_HEIGHT)).all(axis=1).mean() > 0.98


def test_the_posterior_is_bayes_rule_on_the_densities():
    mixture = mixtures.rare_class()
    X, _ = mixture.sample(50, seed=100)
    joint = np.zeros((50, 5))
    for centre, label, share in zip(mixture.centres, mixture.labels, mixture.shares, strict=True):
        joint[:, label] += share * multivariate_normal(centre, mixture.spread**2).pdf(X)
    assert mixture.posterior(X) == pytest.approx(joint / joint.sum(axis=1, keepdims=True))


def test_bayes_accuracy_matches_the_closed_form_for_two_gaussians():
    pair = mixtures.Mixture(np.array([[-1.0, 0], [1, 0]]), np.array([0, 1]), spread=1)
    assert pair.bayes_accuracy() == pytest.approx(norm.cdf(1), abs=0.002)


def test_label_noise_changes_only_the_stated_share_of_labels():
    X, y = mixtures.five_classes().sample(20_000, seed=100)
    noisy_X, noisy_y = mixtures.noisy_labels(0.1).sample(20_000, seed=100)
    assert (noisy_X == X).all()
    assert (noisy_y != y).mean() == pytest.approx(0.1, abs=0.01)
