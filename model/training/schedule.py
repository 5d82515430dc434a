"""How long and how fast a network is trained."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import torch
from torch import nn


@dataclass(frozen=True, kw_only=True)
class Rate:
    learning_rate: float
    weight_decay: float


@dataclass(frozen=True)
class Schedule:
    """AdamW, at a steady rate or one that falls in a straight line to zero."""

    epochs: int
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    anneal: bool = False
    clip: float | None = None
    parts: Mapping[str, Rate] = field(default_factory=dict)
    """Parts of the network, by attribute, that learn at rates of their own."""

    def optimiser(
        self, network: nn.Module, steps: int
    ) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
        usual = Rate(learning_rate=self.learning_rate, weight_decay=self.weight_decay)
        by_rate: dict[Rate, list[nn.Parameter]] = {}
        for name, parameter in network.named_parameters():
            by_rate.setdefault(self.parts.get(name.partition(".")[0], usual), []).append(parameter)
        groups = [
            {"params": parameters, "lr": rate.learning_rate, "weight_decay": rate.weight_decay}
            for rate, parameters in by_rate.items()
        ]
        optimiser = torch.optim.AdamW(groups, fused=True)
        return optimiser, torch.optim.lr_scheduler.LinearLR(optimiser, 1, float(not self.anneal), steps)
