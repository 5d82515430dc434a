import pytest
import torch

from gayau.model.training.corrections import ridge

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
