"""Profit, loss or unproven, and why."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from gayau.backtest.statistics.evidence import Evidence
from gayau.backtest.statistics.money import won
from gayau.support.errors import GayauError

Word = Literal["profit", "loss", "unproven"]

LATE_MONEY = 0.04
"""A margin and no correction. In Hong Kong, seeing the final odds flatters short prices by 3 points of
return, the most that was measured, and understates other strategies."""

_HINDSIGHT = (
    " It rests on hindsight: {which} chosen on the final odds, which nobody has while betting is open."
    " --odds preoff shows what could have been placed."
)

LEAST_DAYS, LEAST_RACES, LEAST_WINNING_RACES = 5, 30, 10

_LONGER = np.geomspace(1, 1e9, 4000)[1:]


@dataclass(frozen=True)
class Verdict:
    word: Word
    sentence: str
    roi_low: float
    roi_high: float
    late_money: float
    cut_roi: float
    """The ROI once `late_money` is taken from the winnings of bets chosen on final odds."""
    cut_roi_low: float
    races_needed: int | None
    """How many more races like these would prove a profit; None if none would, or it is too soon to say."""

    def withheld(self, reason: str) -> "Verdict":
        """The verdict, but never `profit`, for a reason that no further races would remove."""
        if self.word != "profit":
            return replace(self, races_needed=None)
        return replace(self, word="unproven", sentence=reason, races_needed=None)

    def figures(self) -> dict[str, Any]:
        figures = asdict(self)
        return {"verdict": figures.pop("word"), **figures}


def check_late_money(late_money: float) -> None:
    if not 0 <= late_money < 1:
        raise GayauError(
            f"--late-money cannot be {late_money:g}. It is a fraction below 1: write 4% as 0.04."
        )


def judge(ledger: pd.DataFrame, races: int, late_money: float = LATE_MONEY, tries: int = 1) -> Verdict:
    """The verdict on a ledger from so many races, which was picked for its result out of so many tries."""
    check_late_money(late_money)
    evidence = cut = Evidence.of(ledger)
    kept = np.where(ledger["preoff"].to_numpy(bool), 1, 1 - late_money)
    if (kept < 1).any():
        payout = ledger["payout"].to_numpy(float) * np.where(won(ledger), kept, 1)
        cut = Evidence.of(ledger.assign(payout=payout, odds=ledger["odds"].to_numpy(float) * kept))

    low, high = (end.item() for end in evidence.interval(tries))
    word: Word = "unproven"
    if _proves_profit(cut, tries).item():
        word = "profit"
    elif _enough(evidence).item() and high < 0:
        word = "loss"
    return Verdict(
        word=word,
        sentence=_sentence(word, evidence, low, late_money if cut is not evidence else 0) + hindsight(ledger),
        roi_low=low,
        roi_high=high,
        late_money=late_money,
        cut_roi=cut.roi.item(),
        cut_roi_low=cut.interval(tries)[0].item(),
        races_needed=0 if word == "profit" else _races_needed(cut, races, tries),
    )


def hindsight(ledger: pd.DataFrame) -> str:
    """What a verdict must add if any of its bets were chosen on the final odds."""
    late = int((~ledger["preoff"].to_numpy(bool)).sum())
    which = "every bet was" if late == len(ledger) else f"{late:,} of the {len(ledger):,} bets were"
    return _HINDSIGHT.format(which=which) if late else ""


def _enough(evidence: Evidence) -> np.ndarray:
    return (evidence.days >= LEAST_DAYS) & (evidence.races >= LEAST_RACES)


def _telling(evidence: Evidence) -> np.ndarray:
    return _enough(evidence) & (evidence.winning_races >= LEAST_WINNING_RACES)


def _proves_profit(evidence: Evidence, tries: int) -> np.ndarray:
    low, _ = evidence.interval(tries)
    return _telling(evidence) & (low > 0)


def _races_needed(evidence: Evidence, races: int, tries: int) -> int | None:
    """A handful of results is no ground for supposing that more would be like them."""
    if not (evidence.roi.item() > 0 and _telling(evidence).item()):
        return None
    long_enough = _LONGER[_proves_profit(evidence.repeated(_LONGER), tries)]
    return math.ceil(races * (long_enough[0] - 1)) if long_enough.size else None


def _sentence(word: Word, evidence: Evidence, low: float, cut: float) -> str:
    days, races, winning = (int(n.item()) for n in (evidence.days, evidence.races, evidence.winning_races))
    roi = evidence.roi.item()
    if word == "profit":
        late = f", even after a {cut * 100:g}% cut for late money" if cut else ""
        return f"This made more than luck can explain{late}."
    if word == "loss":
        return "This lost more than bad luck can explain."
    if math.isnan(roi):
        return "No money was at risk, so there is nothing to judge."
    if races < LEAST_RACES:
        return f"Too few bets to tell: it takes bets in {LEAST_RACES} races, and this has {races}."
    if days < LEAST_DAYS:
        return f"Too few bets to tell: it takes bets on {LEAST_DAYS} race days, and this has {days}."
    if roi > 0 and winning < LEAST_WINNING_RACES:
        return (
            f"Too few winners to tell: it takes wins in {LEAST_WINNING_RACES} races, and this has {winning}."
        )
    if low > 0:
        return f"No edge shown: the profit is not proven after a {cut * 100:g}% cut for late money."
    if roi > 0:
        return "No edge shown: this made money, but no more than luck can explain."
    return "No edge shown: this made no money, though bad luck could explain that."
