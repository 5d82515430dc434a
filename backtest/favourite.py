"""The yardstick beside every run: a flat Win bet on each race's final favourite."""

import numpy as np
import pandas as pd

from gayau.backtest.settlement import LOST, WON
from gayau.backtest.tote import Tote


def backing_favourites(tote: Tote, races: np.ndarray, stake: float) -> pd.DataFrame:
    """The money columns of its ledger, under the tote's commission and rebates.

    A lone bet on a starter, with no limit on funds, needs no replay.
    """
    history, win, unit = tote.forecasts.history, tote.pools["win"], tote.rules.unit
    races, cents = (
        races[(win.open & ~win.record.refunded)[races]],
        max(int(round(stake / unit, 6)), 1) * round(unit * 100),
    )
    race, (winner,), dividend = win.record.dividends
    won = winner == history.fields.argmax(history.board("final").market)[race]
    odds = np.bincount(race[won], dividend[won], len(history.races))[races]
    payout = np.rint(cents * win.paying_terms(races).price(odds, cents / 100))
    payout -= np.rint((payout - cents) * tote.commission).clip(min=0)
    rebate = np.rint(100 * win.terms(races).rebate_on((cents - payout) / 100)) if tote.staking.rebate else 0
    outcome = np.where(odds > 0, WON, LOST)
    columns = {
        "stake": cents / 100,
        "payout": payout / 100,
        "rebate": rebate / 100,
        "outcome": outcome,
        "preoff": False,
    }
    return pd.DataFrame({"race": races, "date": history.races["date"].to_numpy()[races], **columns})
