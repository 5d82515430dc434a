"""A sequence model: it reads each of a horse's past runs in the light of today's race, and sums them up."""

import torch
from torch import Tensor, nn

from gayau.model.networks.reader import race_means
from gayau.model.training.batches import Batch

SUMMARIES = 2
_MOST_INTEREST = 8.0
_ORDER_GAIN = 3.0
"""These few weights must move further than a layer's, at the same learning rate."""


class FormGuide(nn.Module):
    """`[runners, SUMMARIES * notes]`, measured from the field's mean.

    A summary is a weighted mean of the notes on each run, shrunk as if by one blank run. The weights are
    learnt from a run's content and its order; at first, one summary fades slowly and the other fast.
    """

    fading: Tensor

    def __init__(self, columns: int, *, depth: int, hidden: int, notes: int) -> None:
        super().__init__()
        self.read = nn.Sequential(
            nn.Linear(columns, hidden), nn.ReLU(True), nn.Linear(hidden, SUMMARIES + notes)
        )
        self.register_buffer(
            "fading", 1 - torch.outer(torch.arange(depth), torch.linspace(0.1, 0.9, SUMMARIES))
        )
        self.order = nn.Parameter(torch.zeros(depth, SUMMARIES))

    def forward(self, batch: Batch) -> Tensor:
        mask, lines = batch["mask"], batch["runs lines"]
        ran = batch["runs"][mask]
        runner, lag = ran.nonzero(as_tuple=True)
        today = batch["terms"][mask].index_select(0, runner)
        links = batch["links"].flatten(0, 2).index_select(0, batch["runs"].flatten().nonzero()[:, 0])
        read = self.read(torch.cat([lines, today - lines[:, : today.shape[1]], links], 1))
        interest, notes = read.tensor_split([SUMMARIES], dim=1)
        order = self.fading + _ORDER_GAIN * self.order
        weights = (interest + order.index_select(0, lag)).clamp(max=_MOST_INTEREST).exp()

        def totals(values: Tensor) -> Tensor:
            return values.new_zeros(len(ran), values.shape[1]).index_add_(0, runner, values)

        summaries = torch.cat([totals(notes * each) / (1 + totals(each)) for each in weights.split(1, 1)], 1)
        return 2 * (summaries - race_means(summaries, mask.sum(1)))
