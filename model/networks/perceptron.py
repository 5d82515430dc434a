"""The plain network that both papers use."""

from itertools import pairwise

from torch import nn


def perceptron(columns: int, hidden: tuple[int, ...], outputs: int, dropout: float) -> nn.Sequential:
    """Fully connected, with batch normalisation after each hidden layer."""
    layers: list[nn.Module] = []
    for before, after in pairwise((columns, *hidden)):
        layers += [nn.Linear(before, after), nn.ReLU(), nn.BatchNorm1d(after), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(hidden[-1], outputs))
