"""`fits`: the stored fits side by side, and removing them."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gayau.research.fits.files import FitFiles
from gayau.research.fits.fingerprint import stored_fingerprint
from gayau.research.fits.job import source_stamp
from gayau.research.fits.names import FitStore, NamedFit, is_script
from gayau.research.races import open_races
from gayau.support.errors import GayauError, unknown
from gayau.support.files.disk import locked

_COLUMNS = ["name", "model", "options", "state", "races", "last", "gain", "error", "bytes", "made"]


def fits() -> pd.DataFrame:
    """A row for each stored fit.

    `options` are those of `fit` that made it, and `gain` is in nats a race, with one standard `error`: over
    the final odds, or the board that the model takes. `state` is `current`, `stale`, `unfinished` or
    `damaged`.
    """
    stored = open_races()
    fit_store = FitStore.of(stored.store)
    data, readable = (
        stored_fingerprint(stored, fit_store.folder),
        {each.name: each for each in fit_store.named()},
    )
    rows = []
    for name in fit_store.names():
        size = sum(path.stat().st_size for path in (fit_store.folder / name).rglob("[!.]*") if path.is_file())
        if fit := readable.get(name):
            rows.append({"name": name, "bytes": size} | _described(fit, data))
        elif size:
            damaged = (fit_store.folder / name / "fit.json").exists()
            rows.append({"name": name, "bytes": size, "state": "damaged" if damaged else "unfinished"})
    frame = pd.DataFrame([row for row in rows if row["bytes"]], columns=_COLUMNS)
    return frame.fillna({"model": "", "options": ""}).astype({"races": "Int64", "gain": np.float64})


def remove_fits(names: str | Path | Iterable[str | Path]) -> list[str]:
    """Delete these fits, and give their names. A built-in model is fitted again when it is next needed."""
    fit_store = FitStore.of(open_races().store)
    asked = [names] if isinstance(names, str | Path) else names
    chosen = [
        fit_store.find(name).folder.name if is_script(name) else str(name).strip().lower() for name in asked
    ]
    for name in chosen:
        if name not in fit_store.names():
            raise unknown("fit", name, fit_store.names())
    for name in dict.fromkeys(chosen):
        with locked(fit_store.folder / name):
            shutil.rmtree(fit_store.folder / name, ignore_errors=True)
        shutil.rmtree(fit_store.folder / name, ignore_errors=True)
    return list(dict.fromkeys(chosen))


def _described(fit: NamedFit, data: dict[str, str]) -> dict[str, Any]:
    row = {"model": fit.settings.model, "options": fit.settings.options(), "state": "stale"}
    versions = [each for folder in fit.folder.glob("*/") for each in FitFiles(folder).newest_first()]
    versions = sorted((each for each in versions if not each.card), key=lambda each: each.made)
    with suppress(GayauError):
        source = source_stamp(fit, data)
        stamped = [each for each in versions if each.stamp.startswith(source)]
        if current := [each for each in stamped if not each.outdated(fit.settings)]:
            versions, row["state"] = current, "current"
    return row | (versions[-1].report | {"made": versions[-1].made[:19]} if versions else {})
