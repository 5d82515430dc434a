"""x"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from gayau.model.inputs import Inputs
from gayau.model.networks.layers import Standardise
from gayau.model.training.batches import Batch
from gayau.model.training.corrections import log_of

_RACES_AT_ONCE = 500

SUMMARIES = 2
_MOST_INTEREST = 8.0
_ORDER_GAIN = 3.0
"""These few weights must move further than a layer's, at the same learning rate."""

_WIDE, _NARROW = 96, 48
"""The units of the pricer's two layers."""
_DROPOUT = 0.2


class Reader(nn.Module):
    """Standardises by the training races, and leaves out the features that never varied in them."""

    races: Tensor
    """How many there were."""

    def __init__(self, inputs: Inputs, relative: list[bool]) -> None:
        super().__init__()
        self.relative = np.array(relative)
        self.features = Standardise(len(relative))
        self.terms = Standardise(inputs.runner["terms"].shape[1])
        self.marks = Standardise(inputs.tables["runs"].shape[1] - inputs.runner["terms"].shape[1])
        self.register_buffer("races", torch.tensor(0))

    def adapt(self, train: Inputs) -> None:
        self.features.adapt(train.runner["features"])
        self.terms.adapt(train.runner["terms"])
        self.marks.adapt(train.tables["runs"][:, len(self.terms.mean) :])
        self.races.fill_(len(train.fields))

    @property
    def used(self) -> np.ndarray:
        """The columns of the features that `read` keeps."""
        return self.features.scale.nonzero()[:, 0].numpy()

    def read(self, inputs: Inputs) -> Inputs:
        """The inputs in half precision, with relative features measured from their field's mean."""
        inputs = inputs.adding({"features": self._features(inputs)})
        if not inputs.tables:
            return inputs
        terms, lines = torch.tensor(inputs.runner["terms"]), torch.tensor(inputs.tables["runs"])
        then, marks = lines.tensor_split([terms.shape[1]], dim=1)
        table = torch.cat([self.terms(then).half(), self.marks(marks).half()], 1)
        scaled = {"terms": self.terms(terms).half().numpy()}
        return replace(inputs.adding(scaled), tables={"runs": table.numpy()})

    def _features(self, inputs: Inputs) -> np.ndarray:
        fields, used = inputs.fields, torch.from_numpy(self.used)
        relative = torch.from_numpy(self.relative[self.used])
        read = torch.empty(len(fields.race), len(used), dtype=torch.float16)
        for start in range(0, len(fields), _RACES_AT_ONCE):
            sizes = torch.tensor(fields.sizes[start : start + _RACES_AT_ONCE])
            rows = slice(fields.offsets[start], fields.offsets[start + len(sizes)])
            values = self.features(torch.tensor(inputs.runner["features"][rows]))[:, used]
            read[rows] = values - race_means(values, sizes) * relative
        return read.numpy()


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


class Committee(nn.Module):
    """From the parts of `[runners, inputs]` to `[members, heads, runners]`.

    Each member has one hidden layer. Its heads start at zero, so an untrained committee has no opinion.
    """

    def __init__(self, inputs: int, *, heads: int, members: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.weight = nn.Parameter(torch.randn(members, hidden, inputs) / (30 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(members * hidden, 1))
        self.heads = nn.Parameter(torch.zeros(members, heads, hidden))

    def forward(self, parts: Sequence[Tensor]) -> Tensor:
        weight: Tensor = self.weight
        members, hidden, _ = weight.shape
        if self.training:
            # One draw a member and a batch, which costs nothing beside one for every runner.
            weight = weight * nn.functional.dropout(torch.ones_like(weight[:, :1]), self.dropout)
        units = linear_in_parts(parts, weight.flatten(0, 1), self.bias).relu_()
        return torch.bmm(self.heads, units.view(members, hidden, -1))


def linear_in_parts(parts: Sequence[Tensor], weight: Tensor, bias: Tensor) -> Tensor:
    """`[units, runners]`: a linear layer over the parts side by side.

    Joining them would make autograd work out a gradient for the features too, which costs half as much again.
    """
    units = bias
    for part, own in zip(parts, weight.split([part.shape[1] for part in parts], 1), strict=True):
        units = torch.addmm(units, own, part.T)
    return units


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


def race_means(values: Tensor, sizes: Tensor) -> Tensor:
    """For each runner of `[runners, columns]`, the means of its race."""
    race = torch.repeat_interleave(sizes)
    totals = values.new_zeros(len(sizes), values.shape[1]).index_add_(0, race, values)
    return (totals / sizes[:, None]).index_select(0, race)
