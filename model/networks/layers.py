"""Layers."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

_CLIP = 5.0
_CHUNK = 8192

UNKNOWN = -1


class Standardise(nn.Module):
    """Scales each column by the training races' mean and spread. A missing value becomes the mean.

    A column that never varied in training is silenced, since the network has learnt nothing about it.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(columns))
        self.register_buffer("scale", torch.ones(columns))

    def adapt(self, values: np.ndarray) -> None:
        """Measure the columns, which are the last axis."""
        values = values.reshape(-1, values.shape[-1])
        count, total, squares = np.zeros((3, values.shape[1]))
        for start in range(0, len(values), _CHUNK):
            chunk = values[start : start + _CHUNK].astype(np.float64)
            known = np.isfinite(chunk)
            chunk[~known] = 0
            count += known.sum(0)
            total += chunk.sum(0)
            squares += np.einsum("ij,ij->j", chunk, chunk)
        mean = total / np.maximum(count, 1)
        spread = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
        varies = spread > 1e-6 * (1 + np.abs(mean))
        self.mean.copy_(torch.from_numpy(mean))
        self.scale.copy_(torch.from_numpy(varies / np.where(varies, spread, 1)))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean).mul_(self.scale).nan_to_num_(0).clamp_(-_CLIP, _CLIP)


class Identities(nn.Module):
    """A vector for each identity met in training, and zeros for any other.

    The table's size is fixed. Where two codes fall in one slot, it goes to the one that raced last.
    """

    owner: Tensor

    def __init__(self, slots: int, width: int, forget: float = 0.0) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.zeros(slots, width))
        self.register_buffer("owner", torch.full((slots,), UNKNOWN, dtype=torch.int32))
        self.forget = forget

    def adapt(self, codes: np.ndarray) -> None:
        """Give out the slots to the training races' codes, which come in running order."""
        newest_first = codes[codes != UNKNOWN][::-1]
        slots, latest = np.unique(newest_first % len(self.owner), return_index=True)
        self.owner[torch.from_numpy(slots)] = torch.from_numpy(newest_first[latest])

    def forward(self, codes: Tensor) -> Tensor:
        slots = codes % len(self.owner)
        known = (self.owner[slots] == codes) & (codes != UNKNOWN)
        if self.training and self.forget:
            # Passing some off as strangers teaches the network what to make of a real one.
            known &= torch.rand(codes.shape, device=codes.device) >= self.forget
        return self.vectors.index_select(0, slots.flatten()).unflatten(0, slots.shape) * known[..., None]


def perceptron(columns: int, hidden: tuple[int, ...], outputs: int, dropout: float) -> nn.Sequential:
    """Fully connected, with batch normalisation after each hidden layer."""
    layers: list[nn.Module] = []
    for before, after in pairwise((columns, *hidden)):
        layers += [nn.Linear(before, after), nn.ReLU(), nn.BatchNorm1d(after), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(hidden[-1], outputs))
