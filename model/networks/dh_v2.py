"""x"""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, pad, silu

from gayau.model.inputs import Inputs
from gayau.model.networks.layers import Identities, Standardise
from gayau.model.training.batches import Batch

_VECTOR, _RIDER, _HORSE = 6, 2, 4
"""The widths of the embeddings."""
_PEOPLE, _TRIPS, _HORSES = 1024, 256, 4096
"""How many of each the embeddings have room for."""
_READINGS = 3
_RIDE_READINGS = 2
_DROPOUT = 0.15
_NEVER = -30.0
_HORSE_GAIN = 0.03
_HALF_TRUSTED = 3000
"""After this many races, corrections are worth half of what training makes of them."""


class PastRunsEncoder(nn.Module):
    """Attention over a horse's runs. Each head weighs them by what they hold and by their order."""

    def __init__(self, columns: int, depth: int, width: int) -> None:
        super().__init__()
        self.read, self.interest = nn.Linear(columns, width), nn.Linear(width, _READINGS)
        self.order = nn.Parameter(-torch.outer(torch.arange(depth), torch.linspace(0, 1, _READINGS)))

    def forward(self, runs: Tensor, ran: Tensor) -> Tensor:
        read = silu(self.read(runs))
        attention = (self.interest(read) + self.order).masked_fill(~ran, _NEVER).softmax(1) * ran
        return (attention.transpose(1, 2) @ read).flatten(1)


class EndToEnd(nn.Module):
    """Three scores a runner, none of which sees today's odds.

    The first is the price that the market should give it. The others correct a price, for the win and for
    the minor places.
    """

    trust: Tensor

    def __init__(self, inputs: Inputs, width: int) -> None:
        super().__init__()
        today, (depth, columns), (rides, ride_columns) = (
            inputs.runner[key].shape[1:] for key in ("today", "runs", "rides")
        )
        self.today, self.runs, self.rides = map(Standardise, (today[0], columns, ride_columns))
        self.cast = nn.ModuleDict(
            {
                "jockey": Identities(_PEOPLE, _VECTOR, forget=0.05),
                "trainer": Identities(_PEOPLE, _VECTOR, forget=0.05),
                "trip": Identities(_TRIPS, _VECTOR),
            }
        )
        self.riders, self.horses = Identities(_PEOPLE, _RIDER), Identities(_HORSES, _HORSE, forget=0.5)
        run = columns + 1 + _RIDER
        self.past = PastRunsEncoder(run, depth, width * 2 // 3)
        self.ride_order = nn.Parameter(
            -torch.outer(torch.linspace(0, 0.2, _RIDE_READINGS), torch.arange(rides))
        )
        known = today[0] + run + _READINGS * (width * 2 // 3) + _RIDE_READINGS * ride_columns
        self.gated, self.runner = (
            nn.Linear(known + _VECTOR * len(self.cast), 2 * width),
            nn.Linear(width, width),
        )
        self.field = nn.TransformerEncoderLayer(
            width, nhead=2, dim_feedforward=2 * width, dropout=0.0, batch_first=True, norm_first=True
        )
        self.scores, self.suits = nn.Linear(width, 3), nn.Linear(width, _HORSE)
        nn.init.zeros_(self.scores.weight)
        self.register_buffer("trust", torch.ones(3))

    def adapt(self, train: Inputs) -> None:
        runner, races = train.runner, len(train.fields)
        self.today.adapt(runner["today"])
        self.runs.adapt(runner["runs"][:, :2])
        self.rides.adapt(runner["rides"][:, 0])
        for key, identities in (*self.cast.items(), ("jockey", self.riders), ("horse", self.horses)):
            assert isinstance(identities, Identities)
            identities.adapt(runner[key])
        self.trust[1:] = races / (races + _HALF_TRUSTED)

    def forward(self, batch: Batch) -> Tensor:
        mask = batch["mask"]
        runners = self._runners(
            {key: batch[key][mask] for key in ("today", "runs", "rides", "riders", *self.cast)}
        )
        field = runners.new_zeros(*mask.shape, runners.shape[-1]).index_put_((mask,), runners)
        field = self.field(field, src_key_padding_mask=~mask)
        # A horse runs so seldom that a vector taught by results would memorise them. Only prices teach it.
        own = (self.horses(batch["horse"]) * self.suits(field.detach())).sum(-1, keepdim=True)
        scores = self.scores(field) + pad(_HORSE_GAIN * own, (0, 2))
        return scores if self.training else scores * self.trust

    def _runners(self, batch: Batch) -> Tensor:
        ran = ~batch["runs"][..., :1].isnan()
        runs = torch.cat([self.runs(batch["runs"]), ran, 2 * self.riders(batch["riders"])], -1)
        parts = [
            self.today(batch["today"]),
            runs[:, 0],
            self.past(runs, ran),
            2 * (self.ride_order.softmax(1) @ self.rides(batch["rides"])).flatten(1),
            *(2 * identities(batch[key]) for key, identities in self.cast.items()),
        ]
        # A gate multiplies, so a rule of the form "this counts only if that" needs no depth to learn.
        gate, value = self.gated(torch.cat(parts, -1)).chunk(2, -1)
        return self.runner(dropout(silu(gate) * (1 + value), _DROPOUT, self.training))
