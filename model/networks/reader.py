"""Scaling `ensemble`'s inputs once, so that no epoch has to."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from gayau.model.inputs import Inputs
from gayau.model.networks.standardise import Standardise

_RACES_AT_ONCE = 500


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


def race_means(values: Tensor, sizes: Tensor) -> Tensor:
    """For each runner of `[runners, columns]`, the means of its race."""
    race = torch.repeat_interleave(sizes)
    totals = values.new_zeros(len(sizes), values.shape[1]).index_add_(0, race, values)
    return (totals / sizes[:, None]).index_select(0, race)
