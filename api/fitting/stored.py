"""Stored fits: each model's settings, its folds' checkpoints and its forecasts."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gayau.api.races import Stored
from gayau.data.history import Odds
from gayau.model import catalogue
from gayau.support.disk import read_parquet, replacing, write_parquet
from gayau.support.errors import GayauError


@dataclass(frozen=True)
class FitSettings:
    """What `fit` was asked for. A stale fit is redone with the same."""

    seed: int = 0
    start: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    features: str | None = None

    def given(self) -> dict[str, Any]:
        return {"seed": self.seed} | {name: value for name, value in asdict(self).items() if value}


@dataclass(frozen=True)
class Fits:
    """One model's fits on one board. All but the settings can be made again, so damage counts as absence."""

    model: str
    folder: Path

    @classmethod
    def of(cls, stored: Stored, model: str, odds: Odds, base: str | None = None) -> "Fits":
        board = odds if stored.history.races["sound_preoff"].any() else "final"
        return cls(model, stored.store.folder / "fits" / model / (f"{board}-{base}" if base else board))

    def settings(self) -> FitSettings:
        """The settings of the model's last fit, on any board."""
        try:
            return FitSettings(**json.loads(self._settings_file.read_bytes()))
        except FileNotFoundError:
            return FitSettings()
        except (OSError, ValueError, TypeError) as error:
            raise GayauError(
                f"{self._settings_file} is damaged. Run 'gayau fit --model {self.model}'."
            ) from error

    def stamp(self, generation: str, settings: FitSettings, base: np.ndarray | None) -> str:
        """A name for the forecasts that changes with anything they were made from."""
        digest = hashlib.sha256(repr((generation, catalogue.FITTED[self.model].revision, settings)).encode())
        if settings.features:
            try:
                digest.update(Path(settings.features).read_bytes())
            except OSError as error:
                raise GayauError(
                    f"Cannot read {settings.features}, the features file of {self.model}: {error.strerror}.\n"
                    f"Put it there, or run 'gayau fit --model {self.model}' without it."
                ) from error
        if base is not None:
            digest.update(base.tobytes())
        return digest.hexdigest()[:32]

    def forecast(self, stamp: str) -> np.ndarray | None:
        try:
            return read_parquet(self.folder / f"{stamp}.parquet")["forecast"].to_numpy()
        except (OSError, ValueError):
            return None

    def exist(self) -> bool:
        return any(self.folder.glob("*.parquet"))

    def checkpoint(self, digest: str) -> bytes | None:
        import zipfile

        path = self._checkpoint_file(digest)
        try:
            # A checkpoint is a zip file, whose checksums torch does not read.
            with zipfile.ZipFile(path) as archive:
                return None if archive.testzip() else path.read_bytes()
        except (OSError, zipfile.BadZipFile):
            return None

    def keep_checkpoint(self, digest: str, checkpoint: bytes) -> None:
        with replacing(self._checkpoint_file(digest)) as file:
            file.write(checkpoint)

    def keep(self, stamp: str, settings: FitSettings, forecast: np.ndarray, digests: list[str]) -> None:
        """Make this the model's fit, and drop the files that it does not use. Hold the folder's lock."""
        write_parquet(pd.DataFrame({"forecast": forecast}), self.folder / f"{stamp}.parquet")
        with replacing(self._settings_file) as file:
            file.write(json.dumps(asdict(settings), indent=2).encode())
        for path in self.folder.iterdir():
            if path.stem not in (stamp, ".lock", *digests):
                path.unlink()

    @property
    def _settings_file(self) -> Path:
        return self.folder.parent / "settings.json"

    def _checkpoint_file(self, digest: str) -> Path:
        return self.folder / f"{digest}.pt"
