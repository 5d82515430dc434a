"""DH_v2's network: embeddings, attention over each horse's past runs, and attention across the field.

The paper gives no sizes for this model. Those here are judgements, kept small since races are few.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, pad, silu

from gayau.model.inputs import Inputs
from gayau.model.networks.layers import HashedEmbedding, Standardise
from gayau.model.training.batches import Batch

_EMBEDDING_WIDTH, _PAST_JOCKEY_WIDTH, _HORSE_WIDTH = 6, 2, 4
_PERSON_SLOTS, _TRIP_SLOTS, _HORSE_SLOTS = 1024, 256, 4096
_RUN_HEADS = 3
_RIDE_HEADS = 2
_DROPOUT = 0.15
_MASKED_LOGIT = -30.0
_HORSE_GAIN = 0.03
_SHRINKAGE_RACES = 3000
"""After training on n races, the corrections are scaled by n / (n + this)."""


class PastRunsEncoder(nn.Module):
    """Attention pooling over a horse's runs. Each head weights them by their content and their order."""

    def __init__(self, columns: int, depth: int, width: int) -> None:
        super().__init__()
        self.encode, self.attention_logits = nn.Linear(columns, width), nn.Linear(width, _RUN_HEADS)
        self.order = nn.Parameter(-torch.outer(torch.arange(depth), torch.linspace(0, 1, _RUN_HEADS)))

    def forward(self, runs: Tensor, ran: Tensor) -> Tensor:
        encoded = silu(self.encode(runs))
        attention = (self.attention_logits(encoded) + self.order).masked_fill(~ran, _MASKED_LOGIT).softmax(
            1
        ) * ran
        return (attention.transpose(1, 2) @ encoded).flatten(1)


class DhV2Network(nn.Module):
    """Returns three scores for each runner, none of which depends on today's odds.

    The first is the log price that the market should give it. The others correct a price, for the win and for
    the minor places.
    """

    shrinkage: Tensor

    def __init__(self, inputs: Inputs, width: int) -> None:
        super().__init__()
        today, (depth, columns), (rides, ride_columns) = (
            inputs.runner[key].shape[1:] for key in ("today", "runs", "rides")
        )
        self.today, self.runs, self.rides = map(Standardise, (today[0], columns, ride_columns))
        self.embeddings = nn.ModuleDict(
            {
                "jockey": HashedEmbedding(_PERSON_SLOTS, _EMBEDDING_WIDTH, dropout=0.05),
                "trainer": HashedEmbedding(_PERSON_SLOTS, _EMBEDDING_WIDTH, dropout=0.05),
                "trip": HashedEmbedding(_TRIP_SLOTS, _EMBEDDING_WIDTH),
            }
        )
        self.past_jockeys, self.horses = (
            HashedEmbedding(_PERSON_SLOTS, _PAST_JOCKEY_WIDTH),
            HashedEmbedding(_HORSE_SLOTS, _HORSE_WIDTH, dropout=0.5),
        )
        run = columns + 1 + _PAST_JOCKEY_WIDTH
        self.past = PastRunsEncoder(run, depth, width * 2 // 3)
        self.ride_order = nn.Parameter(-torch.outer(torch.linspace(0, 0.2, _RIDE_HEADS), torch.arange(rides)))
        joined = today[0] + run + _RUN_HEADS * (width * 2 // 3) + _RIDE_HEADS * ride_columns
        self.gated, self.runner = (
            nn.Linear(joined + _EMBEDDING_WIDTH * len(self.embeddings), 2 * width),
            nn.Linear(width, width),
        )
        self.field = nn.TransformerEncoderLayer(
            width, nhead=2, dim_feedforward=2 * width, dropout=0.0, batch_first=True, norm_first=True
        )
        self.scores, self.horse_query = nn.Linear(width, 3), nn.Linear(width, _HORSE_WIDTH)
        nn.init.zeros_(self.scores.weight)
        self.register_buffer("shrinkage", torch.ones(3))

    def fit(self, train: Inputs) -> None:
        runner, races = train.runner, len(train.fields)
        self.today.fit(runner["today"])
        self.runs.fit(runner["runs"][:, :2])
        self.rides.fit(runner["rides"][:, 0])
        for key, embedding in (
            *self.embeddings.items(),
            ("jockey", self.past_jockeys),
            ("horse", self.horses),
        ):
            assert isinstance(embedding, HashedEmbedding)
            embedding.fit(runner[key])
        self.shrinkage[1:] = races / (races + _SHRINKAGE_RACES)

    def forward(self, batch: Batch) -> Tensor:
        mask = batch["mask"]
        runners = self._runners(
            {key: batch[key][mask] for key in ("today", "runs", "rides", "riders", *self.embeddings)}
        )
        field = runners.new_zeros(*mask.shape, runners.shape[-1]).index_put_((mask,), runners)
        field = self.field(field, src_key_padding_mask=~mask)
        # A horse runs so seldom that its embedding would memorise results, so only prices train it.
        horse_effect = (self.horses(batch["horse"]) * self.horse_query(field.detach())).sum(-1, keepdim=True)
        scores = self.scores(field) + pad(_HORSE_GAIN * horse_effect, (0, 2))
        return scores if self.training else scores * self.shrinkage

    def _runners(self, batch: Batch) -> Tensor:
        ran = ~batch["runs"][..., :1].isnan()
        runs = torch.cat([self.runs(batch["runs"]), ran, 2 * self.past_jockeys(batch["riders"])], -1)
        parts = [
            self.today(batch["today"]),
            runs[:, 0],
            self.past(runs, ran),
            2 * (self.ride_order.softmax(1) @ self.rides(batch["rides"])).flatten(1),
            *(2 * embedding(batch[key]) for key, embedding in self.embeddings.items()),
        ]
        # A gated linear unit (Shazeer, 2020) multiplies, so one layer can learn "this counts only if that".
        gate, value = self.gated(torch.cat(parts, -1)).chunk(2, -1)
        return self.runner(dropout(silu(gate) * (1 + value), _DROPOUT, self.training))
