"""Clearing what a strategy keeps outside its instance, where one run's results would be the next's future."""

import copy
from collections.abc import MutableMapping, MutableSequence, MutableSet
from dataclasses import dataclass

import numpy as np

from gayau.backtest.strategy import Strategy
from gayau.support.user_code import Script

_ORIGIN = "_gayau_origin"
_CONTAINERS = (MutableMapping, MutableSequence, MutableSet, np.ndarray)


@dataclass
class _Origin:
    script: Script
    name: str
    used: bool = False


def record_origin(cls: type[Strategy], script: Script, name: str) -> None:
    """Note the file that the class came from, and its name there."""
    setattr(cls, _ORIGIN, _Origin(script, name))


def isolate(strategy: Strategy) -> None:
    """Cut a copy that is about to run off from what earlier runs left in its class or its file's globals."""
    if origin := vars(type(strategy)).get(_ORIGIN):
        if origin.used:
            object.__setattr__(strategy, "__class__", getattr(origin.script.run(), origin.name))
        origin.used = True
        return
    for cls in type(strategy).__mro__:
        for name, value in vars(cls).items():
            shared = isinstance(value, _CONTAINERS) and not name.startswith("__")
            if shared and getattr(strategy, name) is value:
                vars(strategy)[name] = copy.deepcopy(value)
