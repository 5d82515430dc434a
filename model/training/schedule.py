"""How long and how fast a network is trained."""

from dataclasses import dataclass

import torch
from torch import nn


@dataclass(frozen=True)
class Schedule:
    """AdamW, at a steady rate or one that falls in a straight line to zero."""

    epochs: int
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    anneal: bool = False
    clip: float | None = None

    def optimiser(
        self, network: nn.Module, steps: int
    ) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
        optimiser = torch.optim.AdamW(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        return optimiser, torch.optim.lr_scheduler.LinearLR(optimiser, 1, float(not self.anneal), steps)
