"""The inputs and the output of one walk forward. Unlike `training.py`, this imports no torch."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from gayau.data.boards import Board
from gayau.data.history import History
from gayau.model.inputs import Arrays
from gayau.research.fits.cache import Fingerprint, FitCache, Version, source_stamp
from gayau.research.fits.registry import NamedFit
from gayau.support.cache import digest
from gayau.support.jobs import Workers

if TYPE_CHECKING:
    from gayau.model.walk import Walk


@dataclass(frozen=True)
class FitRequest:
    """The fit that `gayau fit` was asked for. Other fits that it needs are trained with the defaults."""

    fit: NamedFit
    accelerator: str
    refit: bool


@dataclass(frozen=True, eq=False)
class FitJob:
    fit: NamedFit
    cache: FitCache
    history: History
    board: Board | None
    """The odds, for a model that takes them as an input."""
    given: Arrays
    """The inputs that come from another model, for each starter."""
    workers: Workers
    request: FitRequest | None

    @property
    def refit(self) -> bool:
        return bool(self.request and self.request.refit)

    def stamp(self, fingerprint: Fingerprint, card_races: np.ndarray | bytes = b"") -> str:
        """Return the cache key of the job's forecasts."""
        board = (self.board.odds, self.board.preoff[self.history.fields.race]) if self.board else ()
        inputs = digest(*board, *self.given.values(), card_races)
        return f"{source_stamp(self.fit, fingerprint)}-{inputs[:16]}"


@dataclass(frozen=True, eq=False)
class FitOutput:
    columns: Arrays
    """The model's forecast for each starter."""
    version: Version | None = None
    """None if the forecasts were not meant for the cache."""
    ablations: Arrays = field(default_factory=dict)
    """For a card's starters, the columns with one group of features blanked, as `GROUP/COLUMN`."""
    trained: int = 0
    """The number of folds that had no checkpoint."""
    walk: "Walk | None" = None
    """None if the forecasts were read from the cache."""

    def ablations_by_group(self) -> dict[str, Arrays]:
        groups: dict[str, Arrays] = {}
        for key, values in self.ablations.items():
            group, _, name = key.rpartition("/")
            groups.setdefault(group, {})[name] = values
        return groups
