"""A scaler that is saved with its network."""

import numpy as np
import torch
from torch import Tensor, nn

_CLIP = 5.0
_CHUNK = 8192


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
