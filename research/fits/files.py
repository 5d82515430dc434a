"""A fit's files: its folds' checkpoints, and its forecasts for the last few histories that it was run on.

All of them can be made again, so damage counts as absence.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gayau.model.inputs import Arrays
from gayau.research.fits.names import FitSettings
from gayau.support.file_reads import Reads, changed
from gayau.support.files.disk import read_parquet, replacing, write_parquet

_KEPT = 2
"""Versions of each kind, so that an import can be undone without another fit."""


@dataclass(frozen=True)
class Version:
    """One walk forward."""

    stamp: str
    """Changes with anything that the forecasts were made from."""
    card: bool
    """Whether its history ended in a card, or was the stored one."""
    checkpoints: list[str]
    outputs: list[str]
    """For each fold but the last, a name that changes only if its forecasts would."""
    score_shape: list[int]
    made: str
    report: dict[str, Any] = field(default_factory=dict)
    """What `fit` and `fits` say of it, which would otherwise need torch."""
    reads: Reads | None = None
    """The files that the user's code read or imported. None from 0.2.0, which did not record them."""

    def outdated(self, settings: FitSettings) -> bool:
        """Whether the user's code might now read something else."""
        return bool(settings.files) and (self.reads is None or changed(self.reads))


@dataclass(frozen=True)
class FitFiles:
    """A fit's files for one kind of board."""

    folder: Path

    def newest_first(self) -> list[Version]:
        found = (self.version(path.stem) for path in self.folder.glob("*.json"))
        return sorted(filter(None, found), key=lambda version: version.made, reverse=True)

    def version(self, stamp: str) -> Version | None:
        try:
            return Version(**json.loads((self.folder / f"{stamp}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def arrays(self, stamp: str, part: str) -> Arrays | None:
        try:
            frame = read_parquet(self.folder / f"{stamp}.{part}.parquet")
        except (OSError, ValueError):
            return None
        return {str(name): values.to_numpy() for name, values in frame.items()}

    def scores(self, version: Version) -> np.ndarray | None:
        flat = self.arrays(version.stamp, "scores")
        return flat["scores"].reshape(version.score_shape) if flat else None

    def checkpoint(self, digest: str, copy: bool) -> bytes | None:
        """This fit's own, or that of another fit which was trained in just the same way."""
        import zipfile

        own = self.folder / f"{digest}.pt"
        for path in chain([own], self.folder.parent.parent.glob(f"*/*/{own.name}")):
            # A checkpoint is a zip file, whose checksums torch does not read.
            with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
                if not archive.testzip():
                    checkpoint = path.read_bytes()
                    if copy and path != own:
                        self.keep_checkpoint(digest, checkpoint)
                    return checkpoint
        return None

    def keep_checkpoint(self, digest: str, checkpoint: bytes) -> None:
        with replacing(self.folder / f"{digest}.pt") as file:
            file.write(checkpoint)

    def keep(self, version: Version, parts: dict[str, Arrays], alone: bool = False) -> None:
        """Add the version, and drop the files of the oldest or, if `alone`, of all others. Hold the lock."""
        for part, arrays in parts.items():
            write_parquet(pd.DataFrame(arrays), self.folder / f"{version.stamp}.{part}.parquet")
        with replacing(self.folder / f"{version.stamp}.json") as file:
            file.write(json.dumps(asdict(version)).encode())
        others = [] if alone else [each for each in self.newest_first() if each.stamp != version.stamp]
        kinds = [[each for each in (version, *others) if each.card == card] for card in (False, True)]
        used = {name for kind in kinds for each in kind[:_KEPT] for name in (each.stamp, *each.checkpoints)}
        spare_scores = {f"{each.stamp}.scores" for kind in kinds for each in kind[1:]}
        for path in self.folder.iterdir():
            if path.name.partition(".")[0] not in used or path.stem in spare_scores:
                path.unlink()
