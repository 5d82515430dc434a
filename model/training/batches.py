"""Batches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import nn

from gayau.model.inputs import Arrays, Inputs

Batch = dict[str, torch.Tensor]
"""`[races, slots, ...]` for runners' arrays, `[races, ...]` for races', and `mask`, true for real runners.

Runners stand in number order. Padding is zero, and floats are float32. An array of rows in a table becomes
a mask of those that there are, with their lines one after another under its key and ` lines`.
"""


class Batches:
    """An epoch of batches, shuffled by torch's generator if asked."""

    def __init__(self, inputs: Inputs, size: int, shuffle: bool = False) -> None:
        rows, mask = inputs.fields.padded(np.arange(len(inputs.fields)))
        self._rows, self._mask = torch.from_numpy(rows), torch.from_numpy(mask)
        self._runner, self._race = _tensors(inputs.runner | inputs.outcome), _tensors(inputs.race)
        self._tables = _tensors(inputs.tables)
        self._size, self._shuffle = size, shuffle

    def __len__(self) -> int:
        return -(-len(self._rows) // self._size)

    def __iter__(self) -> Iterator[Batch]:
        order = (torch.randperm if self._shuffle else torch.arange)(len(self._rows))
        # Even sizes, because a last batch of one race would break batch normalisation.
        for races in order.tensor_split(len(self)):
            mask = self._mask[races]
            rows, padding = self._rows[races].flatten(), (~mask).flatten().nonzero()[:, 0]
            batch = {key: values[races] for key, values in self._race.items()}
            for key, values in self._runner.items():
                batch[key] = values.index_select(0, rows).index_fill_(0, padding, 0).unflatten(0, mask.shape)
            for key, table in self._tables.items():
                listed = (batch[key] >= 0) & mask[..., None]
                batch[key], batch[f"{key} lines"] = listed, table.index_select(0, batch[key][listed])
            yield {key: _single(values) for key, values in batch.items()} | {"mask": mask}


def _tensors(arrays: Arrays) -> Batch:
    return {
        key: torch.from_numpy(np.require(values, requirements=["C", "W"])) for key, values in arrays.items()
    }


def _single(values: torch.Tensor) -> torch.Tensor:
    return values.float() if values.is_floating_point() else values


@dataclass(frozen=True)
class Schedule:
    """AdamW, at a steady rate or one that falls in a straight line to zero."""

    epochs: int
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    anneal: bool = False
    overrides: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """AdamW's `lr` and `weight_decay` for particular parts of the network, by attribute name."""

    def optimiser(
        self, network: nn.Module, steps: int
    ) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
        parts: dict[str, list[nn.Parameter]] = {}
        for name, parameter in network.named_parameters():
            parts.setdefault(name.partition(".")[0], []).append(parameter)
        groups = [
            {"params": parameters, **self.overrides.get(part, {})} for part, parameters in parts.items()
        ]
        optimiser = torch.optim.AdamW(groups, self.learning_rate, weight_decay=self.weight_decay, fused=True)
        return optimiser, torch.optim.lr_scheduler.LinearLR(optimiser, 1, float(not self.anneal), steps)
