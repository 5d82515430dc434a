"""Invented races whose odds are true but for the margin, so that no strategy has an edge in them."""

import numpy as np
import pandas as pd

from gayau.data.tables import RACE_KEY


def fair_races(races, field=10, book=1.23, seed=0):
    """One row a runner, ten races a day, each with horses of its own."""
    rng = np.random.default_rng(seed)
    chance = rng.dirichlet(np.full(field, 2.5), races).clip(0.005, 0.7)
    chance /= chance.sum(axis=1, keepdims=True)
    race = np.repeat(np.arange(races), field)
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2022-01-02") + pd.to_timedelta(race // 10 * 3, "D"),
            "race_no": race % 10 + 1,
            "venue": "ST",
            "number": np.tile(np.arange(1, field + 1), races),
            "horse_id": [f"H{horse}" for horse in range(races * field)],
            "win_odds": (1 / (chance * np.reshape(book, (-1, 1)))).round(2).ravel(),
            "position": (rng.exponential(size=chance.shape) / chance).argsort().argsort().ravel() + 1,
        }
    )


def paid(runners):
    """Win, Place and Quinella dividends, the last two a little under their fair value."""
    first = runners[runners["position"] <= 3].sort_values([*RACE_KEY, "position"])
    won, second = (first[first["position"] == place].reset_index(drop=True) for place in (1, 2))
    pair = np.sort([won["number"], second["number"]], axis=0).astype(str)
    pools = [
        (won, "win", won["number"].astype(str), 10 * won["win_odds"]),
        (first, "place", first["number"].astype(str), 8 + 2.2 * first["win_odds"]),
        (
            won,
            "quinella",
            np.char.add(np.char.add(pair[0], "-"), pair[1]),
            4 * won["win_odds"] * second["win_odds"],
        ),
    ]
    return pd.concat(
        [
            rows[RACE_KEY].assign(pool=pool, combination=named, dividend=amount.round(1))
            for rows, pool, named, amount in pools
        ],
        ignore_index=True,
    )
