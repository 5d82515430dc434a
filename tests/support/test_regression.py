import numpy as np
import pytest

from gayau.data.fields import Fields
from gayau.support.regression import fit_logit, logit_derivatives, running_fit


@pytest.mark.parametrize("start", [0.0, 30.0])
def test_the_logit_recovers_the_true_weights_from_any_start(start):
    random = np.random.default_rng(0)
    fields, scores = Fields.of_sizes(np.full(5000, 8)), random.normal(size=(40_000, 2))
    won = np.zeros(40_000, bool)
    won[fields.argmax(scores @ [1.0, 0.3] + random.gumbel(size=40_000))] = True
    weights, errors = fit_logit(fields, scores, won, np.full(2, start), 100.0)
    assert (np.abs(weights - [1.0, 0.3]) < 3 * errors).all()
    assert (errors < 0.03).all()


def test_a_logit_fitted_on_no_races_is_its_prior():
    fields, prior = Fields.of_sizes(np.zeros(0, int)), np.array([3.0, -2.0])
    weights, errors = fit_logit(fields, np.zeros((0, 2)), np.zeros(0, bool), prior, 0.5)
    assert [*weights, *errors] == pytest.approx([3, -2, 0.5, 0.5])


def test_the_logits_derivatives_match_finite_differences():
    fields, predictors = Fields.of_sizes(np.array([3, 0, 4])), np.random.default_rng(0).normal(size=(2, 7))
    target, weights, step = np.array([0, 1, 0, 0.5, 0, 0, 0.5]), np.array([0.4, -0.7]), 1e-6

    def at(weights):
        probability = fields.softmax(weights @ predictors)
        return target @ np.log(probability), *logit_derivatives(fields, predictors, probability, target)

    likelihood, gradient, information = at(weights)
    for index, change in enumerate(step * np.eye(2)):
        moved_likelihood, moved_gradient, _ = at(weights + change)
        assert (moved_likelihood - likelihood) / step == pytest.approx(gradient[index], abs=1e-4)
        assert (gradient - moved_gradient) / step == pytest.approx(information[index], abs=1e-4)


def test_a_running_fit_uses_only_earlier_steps():
    values = np.array([2.0, 4.0, 100.0])

    def derivatives(observed, mean):
        residuals = values[observed] - mean
        return residuals.sum(keepdims=True), np.array([[len(residuals)]])

    fitted = running_fit(np.array([0, 0, 1]), np.arange(3), derivatives, np.zeros(1), np.ones(1))
    assert fitted[:, 0] == pytest.approx([0, 2])
