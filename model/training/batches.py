"""Inputs as padded, masked batches of races."""

from collections.abc import Iterator

import numpy as np
import torch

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
