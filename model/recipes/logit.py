"""Bolton and Chapman's multinomial logit (1986), over Ga Yau's features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gayau.model.base import Calibration, Checkpoint
from gayau.model.inputs import Inputs
from gayau.model.networks.race_table import EachRunner, RaceTable
from gayau.model.recipes.limits import within
from gayau.model.recipes.tabular import Tabular
from gayau.model.training.batches import Batch
from gayau.model.training.losses import placing_loss
from gayau.model.training.schedule import Schedule
from gayau.support.regression import fit_logit

_STEPS = 300
_BATCH = 256


@dataclass(frozen=True)
class Logit(Tabular):
    depth: int = 3
    """Each race counts this many times: whole, then without its winner, then without its first two..."""

    def __post_init__(self) -> None:
        within(self, depth=(1, 20))

    def network(self, inputs: Inputs) -> nn.Module:
        # Over the log of the odds, the market itself is one of the model's possible answers.
        table = RaceTable(inputs, log_odds=True)
        weights = nn.Linear(table.columns, 1, bias=False)
        nn.init.zeros_(weights.weight)
        return EachRunner(table, weights)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        batch = batch | {"weight": output.new_ones(len(output))}
        return torch.stack([placing_loss(output, batch, place + 1) for place in range(self.depth)]).mean()

    def schedule(self, races: int) -> Schedule:
        return Schedule(max(3, _STEPS * _BATCH // races), _BATCH, learning_rate=0.03, anneal=True)

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        # Minor places are less predictable than wins, so sub-races make the scores too timid.
        won = earlier.outcome["position"] == 1
        [sharpness], _ = fit_logit(earlier.fields, scores[:, None], won, prior_mean=np.ones(1), prior_sd=0.2)
        return lambda scores, inputs: {"probability": inputs.fields.softmax(scores * sharpness)}

    def coefficients(self, checkpoint: Checkpoint, inputs: Inputs) -> pd.Series:
        """What one standard deviation more of each feature adds to a runner's log odds."""
        weights = checkpoint["weights"]["layers.weight"][0].double().numpy()
        return pd.Series(weights, ["log win_odds", *inputs.names["form"]])
