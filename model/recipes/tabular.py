"""What the models over Ga Yau's 33 features share."""

from dataclasses import dataclass

import pandas as pd
from torch import nn

from gayau.data.history import History
from gayau.model.base import Model
from gayau.model.features.ga_yau import ga_yau_features
from gayau.model.inputs import Inputs
from gayau.model.networks.race_table import EachRunner, WholeField


@dataclass(frozen=True)
class Tabular(Model):
    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return ga_yau_features(history)

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, WholeField | EachRunner)
        network.table.adapt(train)
        return train
