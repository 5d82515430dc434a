import io

import pytest
import torch

from gayau.model.recipes.dh_v2 import DhV2
from gayau.model.recipes.ensemble import Ensemble
from gayau.model.walk import build_inputs, load_checkpoint

ENSEMBLE_KEYS_OF_0_2 = """
    slant linear reader.races reader.features.mean reader.terms.mean reader.marks.mean guides.0.order
    guides.0.fading guides.0.read.0.weight pricers.0.direct pricers.0.first.weight pricers.0.second.weight
    pricers.0.rivals.weight pricers.0.heads.weight committees.0.weight committees.0.heads
"""
DH_V2_KEYS_OF_0_2 = """
    ride_order trust today.mean runs.mean rides.mean cast.jockey.vectors cast.trip.owner riders.vectors
    horses.owner past.order past.read.weight past.interest.weight gated.weight runner.weight
    field.linear1.weight scores.weight suits.weight
"""


class LongHistory(Ensemble):
    def size(self, races):
        return super().size(10**6)


def reloaded(keys):
    file = io.BytesIO()
    torch.save({"weights": {key: torch.zeros(1) for key in keys}}, file)
    return set(load_checkpoint(file.getvalue())["weights"])


@pytest.mark.parametrize(
    ("model", "stored"),
    [(LongHistory(), ENSEMBLE_KEYS_OF_0_2), (DhV2(), DH_V2_KEYS_OF_0_2)],
    ids=["ensemble", "dh-v2"],
)
def test_old_checkpoint_keys_are_upgraded_and_present_ones_are_kept(simulated, model, stored):
    present = set(model.network(build_inputs(model, simulated, None)).state_dict())
    upgraded = reloaded(stored.split())
    assert len(upgraded) == len(stored.split())
    assert upgraded <= present
    assert reloaded(present) == present


def test_the_keys_of_a_users_network_are_never_renamed():
    assert reloaded(["own.reader.weight"]) == {"own.reader.weight"}
