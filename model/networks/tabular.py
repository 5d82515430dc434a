"""x"""

import numpy as np
import torch
from torch import Tensor, nn

from gayau.model.inputs import Inputs
from gayau.model.networks.layers import Standardise, mlp
from gayau.model.training.batches import Batch


class RaceTable(nn.Module):
    """Standardises the odds and the other features, leaving rows of zeros for padding."""

    def __init__(self, inputs: Inputs, log_odds: bool) -> None:
        super().__init__()
        self.columns, self.log_odds = 1 + len(inputs.names["form"]), log_odds
        self.standardise = Standardise(self.columns)

    def fit(self, train: Inputs) -> None:
        odds = train.runner["odds"]
        self.standardise.fit(np.column_stack([np.log(odds) if self.log_odds else odds, train.runner["form"]]))

    def forward(self, batch: Batch) -> Tensor:
        odds = batch["odds"].log() if self.log_odds else batch["odds"]
        return self.standardise(torch.cat([odds[..., None], batch["form"]], -1)) * batch["mask"][..., None]


class WholeField(nn.Module):
    """DH_v1's network: it flattens the table, padded to `slots` rows, and has one output for each row."""

    def __init__(self, table: RaceTable, slots: int, hidden: tuple[int, ...], dropout: float) -> None:
        super().__init__()
        self.table, self.slots = table, slots
        self.layers = mlp(slots * table.columns, hidden, slots, dropout)

    def forward(self, batch: Batch) -> Tensor:
        rows = self.table(batch)
        widest = rows.shape[1]
        padded = torch.cat([rows, rows.new_zeros(len(rows), self.slots - widest, rows.shape[2])], 1)
        return self.layers(padded.flatten(1))[:, :widest]


class EachRunner(nn.Module):
    """Scores each runner from its own row alone."""

    def __init__(self, table: RaceTable, layers: nn.Module) -> None:
        super().__init__()
        self.table, self.layers = table, layers

    def forward(self, batch: Batch) -> Tensor:
        rows, mask = self.table(batch), batch["mask"]
        return rows.new_zeros(mask.shape).masked_scatter(mask, self.layers(rows[mask]))
