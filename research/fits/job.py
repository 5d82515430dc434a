"""What a walk forward is asked for, and what it gives."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gayau.data.boards import Board
from gayau.data.history import History
from gayau.model.inputs import Arrays
from gayau.research.fits.files import FitFiles, Version
from gayau.research.fits.fingerprint import Fingerprint, read_by
from gayau.research.fits.names import NamedFit
from gayau.support.digests import digest
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers

if TYPE_CHECKING:
    from gayau.model.walk import Walk


@dataclass(frozen=True)
class Training:
    workers: Workers = field(default_factory=Workers)
    accelerator: str = "cpu"
    refit: bool = False
    asked: bool = False
    """Whether the user asked for this very fit, and so needs no notice of it."""


@dataclass(frozen=True, eq=False)
class FitJob:
    """All that a walk is made from."""

    fit: NamedFit
    files: FitFiles
    history: History
    board: Board | None
    """For a model that takes odds."""
    given: Arrays
    """What it takes from another model, for each starter."""
    races: np.ndarray | None
    """On another history than the stored one, the races that are asked about."""

    def stamp(self, data: Fingerprint) -> str:
        """A name for the forecasts that changes with anything they are made from."""
        board = (self.board.odds, self.board.preoff[self.history.fields.race]) if self.board else ()
        rest = digest(*board, *self.given.values(), b"" if self.races is None else self.races)
        return f"{source_stamp(self.fit, data)}-{rest[:16]}"


def source_stamp(fit: NamedFit, data: Fingerprint) -> str:
    """A name for a fit's settings, the user's files and the races that it reads."""
    settings = fit.settings
    try:
        files = [Path(file).read_bytes() for file in settings.files]
    except OSError as error:
        raise GayauError(
            f"Cannot read {error.filename}, which {fit.name} is made from: {error.strerror}.\n"
            "Put it there, or fit again without it."
        ) from error
    read = read_by(data, settings.columns, everything=settings.features is not None)
    return digest(repr((settings, settings.entry.revision, read)), *files)[:16]


@dataclass(frozen=True, eq=False)
class Fitted:
    columns: Arrays
    version: Version | None = None
    """None if nothing is to be kept."""
    without: Arrays = field(default_factory=dict)
    """For a card's starters, `GROUP/COLUMN`: the columns when a group of features tells the model nothing."""
    trained: int = 0
    walk: "Walk | None" = None
    """None if the forecasts were only read."""

    def groups(self) -> dict[str, Arrays]:
        """`without`, by group."""
        groups: dict[str, Arrays] = {}
        for key, values in self.without.items():
            group, _, name = key.rpartition("/")
            groups.setdefault(group, {})[name] = values
        return groups
