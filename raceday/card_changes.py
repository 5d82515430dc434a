"""A card apart from its odds, and as it changes through the day."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.tables import RACE_KEY, WITHDRAWN, Tables, conform

_RECENT_RACES = 400
_BY_CLASS = ["prize", "rating_band", "handicap"]
_FOR_LIFE = ["sex", "country", "sire", "dam_sire"]


def without_odds(card: Tables) -> Tables:
    return replace(card, runners=card.runners.assign(preoff_odds=np.nan), odds=card.odds[:0])


def odds_on(card: Tables) -> pd.DataFrame:
    """The card's own odds, as rows of the odds table."""
    priced = card.runners.dropna(subset="preoff_odds")
    win = priced[RACE_KEY].assign(pool="win", combination=priced["number"], odds=priced["preoff_odds"])
    return pd.concat([conform("odds", win), card.odds], ignore_index=True)


def scratched(card: Tables, out: np.ndarray) -> Tables:
    if not out.any():
        return card
    return replace(card, runners=card.runners.assign(status=card.runners["status"].mask(out, WITHDRAWN[0])))


def completed(card: Tables, history: History) -> Tables:
    """A live feed's card, with what the model was trained on and the feed does not give.

    A race is taken to be like the last of its class and distance, and a horse as it was at its last run.
    """
    races, recent = card.races, history.races.tail(_RECENT_RACES)
    for like, names in (
        (["race_class", "distance"], _BY_CLASS),
        (["race_class"], _BY_CLASS),
        (["venue"], ["direction", "jumps"]),
    ):
        races = races.fillna(races[like].join(recent.groupby(like)[names].last(), on=like)[names])
    runners = card.runners
    runs = history.starters[history.starters["horse_id"].isin(runners["horse_id"].dropna())]
    # Ages go up with the season, near enough.
    born = history.races["season"].to_numpy()[runs["race"]] - runs["age"]
    last = runs.assign(age=history.rules.season_of(races["date"])[0] - born).groupby("horse_id").last()
    known = runners[["horse_id"]].join(last[[*_FOR_LIFE, "age"]], on="horse_id")
    return replace(card, races=races, runners=runners.fillna(known))
