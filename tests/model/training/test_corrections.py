import numpy as np
import pytest
import torch

from gayau.data.fields import Fields
from gayau.model.training.corrections import ridge
from gayau.support.regression import fit_logit

RACES, RUNNERS = 20_000, 8


def test_the_ridge_finds_what_the_market_misses_and_nothing_else():
    random = torch.Generator().manual_seed(0)
    inputs = torch.randn(RACES, RUNNERS, 3, generator=random)
    market = (0.5 * inputs[..., 2] + 0.4 * torch.randn(RACES, RUNNERS, generator=random)).softmax(1)
    luck = -torch.empty(RACES, RUNNERS).exponential_(generator=random).log()
    order = (market.log() + 0.1 * inputs[..., 0] + luck).argsort(1, descending=True)
    batch = {
        "features": 10 * inputs,
        "closing": market,
        "position": order.argsort(1) + 1.0,
        "mask": torch.ones(RACES, RUNNERS, dtype=torch.bool),
        "weight": torch.ones(RACES),
    }
    price, winning, placing = ridge([batch], columns=3) * 10
    assert price.tolist() == pytest.approx([0, 0, 0.5], abs=0.03)
    assert (winning + placing).tolist()[:2] == pytest.approx([0.1, 0], abs=0.02)
    assert placing.tolist()[:2] == pytest.approx([0.1, 0], abs=0.02)


def test_the_blend_starts_at_its_prior_and_ends_at_the_truth():
    random, fields = np.random.default_rng(0), Fields.of_sizes(np.full(RACES, RUNNERS))
    scores, truth, prior = random.normal(size=(RACES * RUNNERS, 2)), [1, 0.3], np.array([3.0, -2.0])
    strength = scores @ truth + random.gumbel(size=len(scores))
    won = strength == fields.max(strength)[fields.race]

    weights, errors = fit_logit(fields.select(np.arange(0)), scores[:0], won[:0], prior, 0.5)
    assert (weights, errors) == (pytest.approx(prior), pytest.approx([0.5, 0.5]))
    weights, errors = fit_logit(fields, scores, won, prior, 0.5)
    assert (np.abs(weights - truth) < 3 * errors).all()
    assert errors.max() < 0.02
