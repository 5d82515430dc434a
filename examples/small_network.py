"""A network of your own, trained by Lightning to pick each race's winner.

gayau backtest --strategy ev --model examples/small_network.py
"""

from torch import nn

TRAINING = {"epochs": 4, "weight_decay": 0.3}


def model(features, hidden=16):
    return nn.Sequential(nn.Dropout(0.2), nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, 1))
