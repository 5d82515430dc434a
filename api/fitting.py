"""`fit`, `fits`, `remove_fits` and `features`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gayau.api.parameters import with_shared_keywords
from gayau.data.boards import Odds
from gayau.research.feature_table import RESULT_PREFIX as RESULT_PREFIX
from gayau.research.feature_table import feature_table
from gayau.research.fits.cache import FitRequest
from gayau.research.fits.registry import FitRegistry, is_script
from gayau.research.fitting import Fit, FitChanges, choose_fit, list_fits, run_fit
from gayau.research.stored_races import open_races, open_store
from gayau.support.arguments import Day, as_day, as_list
from gayau.support.jobs import Workers


@with_shared_keywords
def fit(
    model: str | Path | None = None,
    *,
    name: str | None = None,
    start: Day = None,
    odds: Odds | None = None,
    at: str | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Sequence[str] = (),
    features: str | Path | None = None,
    accelerator: str = "cpu",
    jobs: int | None = None,
    scheduler: str | None = None,
    refit: bool = False,
) -> Fit:
    """Fit a model walk-forward and store it. Return a `Fit`, with its gain and its forecasts.

    Args:
        model: A built-in model, a `.py` file, or a named fit to start from. The default is `ensemble`.
        name: The name to store the fit under. Without one, it is made from the model and its settings.
        start: The first day to report on. Every fit starts at the first fold.
        odds: The odds to score against, which are also the input of a model that takes odds.
        seed: The random seed. The default is that of the fit to start from, or 0.
        settings: Values for the model's settings, such as `{'hidden': 64}`.
        accelerator: The device that Lightning trains on.
        refit: Whether to train again the folds whose training data has not changed.
    """
    workers, first_day, stored = Workers(jobs, scheduler), as_day(start), open_races()
    changes = FitChanges(seed, settings or {}, as_list(columns), features)
    chosen = choose_fit(FitRegistry.of(stored.store), model, name, changes)
    result = run_fit(stored, FitRequest(chosen, accelerator, refit), workers, first_day, odds, at)
    # An unnamed fit of a user's file is found again by the file's path.
    return replace(result, name=str(model)) if is_script(chosen.name) else result


def fits() -> pd.DataFrame:
    """Return a row for each stored fit.

    `options` are those of `gayau fit` that made it. `gain` is in nats a race, with one standard `error`, over
    the final odds or the board that the model takes. `state` is `current`, `stale`, `unfinished` or
    `damaged`.
    """
    return list_fits(open_races())


def remove_fits(names: str | Path | Iterable[str | Path]) -> list[str]:
    """Delete fits, and return their names. A built-in model is fitted again when it is next needed.

    Args:
        names: One or more fits, each by its name or by the `.py` file of its model.
    """
    return FitRegistry.of(open_store()).remove([names] if isinstance(names, str | Path) else list(names))


@with_shared_keywords
def features(
    *, start: Day = None, end: Day = None, columns: Sequence[str] = (), features: str | Path | None = None
) -> pd.DataFrame:
    """Return a row for each starter: who it is, its features before the race, and the `result_` columns.

    `attrs["groups"]` gives each feature's group.

    Args:
    """
    period = as_day(start), as_day(end)
    file = str(Path(features).expanduser()) if features else None
    return feature_table(open_races().history, *period, as_list(columns), file)
