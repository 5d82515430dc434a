"""`profit-loss`: a network trained on profit itself, which splits a stake among the runners and "no bet"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gayau.data.forecasts import Policy
from gayau.data.history import History
from gayau.model.base import Calibration, Checkpoint, Model, run_network
from gayau.model.features.own import impute
from gayau.model.inputs import Arrays, Inputs
from gayau.model.metrics import log_probability
from gayau.model.networks.staker import StakingNetwork
from gayau.model.training.batches import Batch, Schedule
from gayau.model.training.losses import masked_log_softmax, profit_loss
from gayau.support.regression import fit_logit

_RECENT_RACES = 4000
_PRIOR, _PRIOR_SD = np.array([1, 0.5]), np.array([0.03, 0.3])
"""The prior of the market's power and of the forecast's weight. A judgement: believe half of an edge."""


@dataclass(frozen=True)
class ProfitLoss(Model):
    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        columns = impute(history.fields, own)
        values = np.array(list(columns.values()), np.float32).reshape(len(columns), len(history.starters)).T
        return Inputs(history.fields, {"own": values}, names={"own": list(columns)})

    def network(self, inputs: Inputs) -> nn.Module:
        return StakingNetwork(len(inputs.names["own"]))

    def schedule(self, races: int) -> Schedule:
        return Schedule(epochs=8, batch_size=512, learning_rate=1e-2, weight_decay=0.5, anneal=True)

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, StakingNetwork)
        if train.names["own"]:
            network.standardise.fit(train.runner["own"])
        # Shrink the forecast towards the market by its recent record, since a user's may be far off.
        recent = train.take(np.arange(len(train.fields))[-_RECENT_RACES:])
        market, forecast = (log_probability(recent.runner[key]) for key in ("market", "probability"))
        predictors, won = np.column_stack([market, forecast - market]), recent.outcome["position"] == 1
        (power, weight), _ = fit_logit(recent.fields, predictors, won, _PRIOR, _PRIOR_SD)
        network.blend.copy_(torch.tensor([power - weight, weight]))
        return train

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        no_bet = (0, 1)
        choices = nn.functional.pad(batch["mask"], no_bet, value=True)
        shares = masked_log_softmax(nn.functional.pad(output, no_bet), choices).exp()
        return profit_loss(shares, nn.functional.pad(batch["payout"] - 1, no_bet))

    def scores(self, checkpoint: Checkpoint, inputs: Inputs) -> np.ndarray:
        """Return a row for each runner: its score, and then the network's policy."""
        network = self.restore(checkpoint, inputs)
        assert isinstance(network, StakingNetwork)
        scores = run_network(network, inputs)
        return np.column_stack([scores, np.tile(network.policy().detach().numpy(), (len(scores), 1))])

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        def shares(scores: np.ndarray, inputs: Inputs) -> Arrays:
            preference = np.exp(scores[:, 0])
            share = preference / (1 + inputs.fields.sum(preference))[inputs.fields.race]
            return {"share": share, **dict(zip(Policy.COLUMNS, scores[:, 1:].T, strict=True))}

        return shares
