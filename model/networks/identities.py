"""Embeddings for a cast that keeps changing."""

import numpy as np
import torch
from torch import Tensor, nn

UNKNOWN = -1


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
