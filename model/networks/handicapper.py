"""`ensemble`'s network: how the betting will close on a card, and how that market will err."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from gayau.model.inputs import Inputs
from gayau.model.networks.committee import Committee, linear_in_parts
from gayau.model.networks.form_guide import SUMMARIES, FormGuide
from gayau.model.networks.reader import Reader, race_means
from gayau.model.training.batches import Batch
from gayau.model.training.corrections import log_of

_WIDE, _NARROW = 96, 48
"""The units of the pricer's two layers."""
_DROPOUT = 0.2


@dataclass(frozen=True, kw_only=True)
class Size:
    networks: int
    members: int
    hidden: int
    runs: int
    """How many of each horse's runs are read, line by line."""
    run_units: int


class Pricer(nn.Module):
    """`[3, runners]`: the price, and two corrections drawn from what it takes to know the price."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, _WIDE), nn.Linear(_WIDE, _NARROW)
        self.rivals, self.heads = nn.Linear(_WIDE, _NARROW, bias=False), nn.Linear(_NARROW, 3, bias=False)
        self.first.weight.data /= 2
        self.direct = nn.Parameter(torch.zeros(1, inputs))
        nn.init.zeros_(self.heads.weight)

    def forward(self, parts: list[Tensor], sizes: Tensor) -> Tensor:
        units = silu(linear_in_parts(parts, self.first.weight, self.first.bias[:, None])).T
        scores = self.heads(silu(self.second(units) + race_means(self.rivals(units), sizes))).T
        return torch.cat([linear_in_parts(parts, self.direct, scores[:1]), scores[1:]])


class Handicapper(nn.Module):
    """Independent networks, each a form guide, a pricer and a committee.

    In training it scores `[networks, 3 + 2 * members, races, slots]`: the price, then pairs of corrections,
    the pricer's first. Otherwise each runner has the mean price and three mean pairs: the pricers', the
    committees' and the linear member's.
    """

    linear: Tensor
    """The linear member's weights for the price and the two corrections: solved for, not trained."""

    def __init__(self, reader: Reader, inputs: Inputs, size: Size) -> None:
        super().__init__()
        self.reader, features, notes = reader, len(reader.used), size.run_units // 3
        self.runs, links = size.runs, inputs.runner["links"].shape[-1]
        line = inputs.tables["runs"].shape[1] + len(reader.terms.mean) + links
        width = features + SUMMARIES * notes
        each = range(size.networks)
        self.guides = nn.ModuleList(
            FormGuide(line, depth=size.runs, hidden=size.run_units, notes=notes) for _ in each if size.runs
        )
        self.pricers = nn.ModuleList(Pricer(width) for _ in each)
        self.committees = nn.ModuleList(
            Committee(width, heads=2, members=size.members, hidden=size.hidden, dropout=_DROPOUT)
            for _ in each
        )
        self.slant = nn.Parameter(torch.zeros(2, 2))
        self.register_buffer("linear", torch.zeros(3, features))

    def read(self, inputs: Inputs) -> Inputs:
        """The inputs as `forward` takes them."""
        latest = {key: inputs.runner[key][:, : self.runs] for key in ("runs", "links")}
        return self.reader.read(inputs.adding(latest) if self.runs else inputs.only("features"))

    def forward(self, batch: Batch) -> Tensor:
        mask = batch["mask"]
        slots = mask.flatten().nonzero()[:, 0]
        features = batch["features"].flatten(0, 1).index_select(0, slots)
        linear = self.linear @ features.T
        opinions = []
        for index, (pricer, committee) in enumerate(zip(self.pricers, self.committees, strict=True)):
            parts = [features, self.guides[index](batch)] if self.guides else [features]
            opinions.append(torch.cat([pricer(parts, mask.sum(1)), committee(parts).flatten(0, 1)]))
        price, pairs = torch.stack(opinions).tensor_split([1], dim=1)
        price, pairs = price + linear[0], pairs.unflatten(1, (-1, 2))
        if self.training:
            # How far to raise the market, and to heed the price beside it, is the calibration's business.
            # Learning it here too keeps the corrections from spending themselves on it.
            market = log_of(batch["closing"]).flatten()[slots]
            slant = self.slant @ torch.stack([market, price.detach().mean(0)[0] - market])
            scores = torch.cat([price, (pairs + slant).flatten(1, 2)], 1)
        else:
            scores = torch.cat([price.mean(0), pairs[:, 0].mean(0), pairs[:, 1:].mean((0, 1)), linear[1:]])
        padded = scores.new_zeros(*scores.shape[:-1], mask.numel()).index_copy_(-1, slots, scores)
        return (padded if self.training else padded.T).unflatten(-1 if self.training else 0, mask.shape)
