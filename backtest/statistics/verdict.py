"""The verdict on a ledger: profit, loss or unproven. Only `reach_verdict` makes one, and it is final."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from gayau.backtest.statistics.interval import LEAST_DAYS, LEAST_RACES, LEAST_WINNING_RACES, EffectiveSample
from gayau.backtest.statistics.liquidity import Liquidity
from gayau.backtest.statistics.money import won
from gayau.backtest.statistics.unpaid import with_unpaid_prizes
from gayau.data.checks.selection_bias import selection_bias_warning
from gayau.data.history import History
from gayau.support.errors import GayauError
from gayau.support.messages import plural

Word = Literal["profit", "loss", "unproven"]

LATE_MONEY = 0.04
"""The default cut in the winnings of bets chosen on final odds. It is a safety margin, not a correction.

In Hong Kong, seeing the final odds flatters short prices by 3 points of return, the most that was measured.
"""

_BELIEVABLE_ROI = 0.5
"""An interval that starts above this ROI suggests look-ahead. It is a judgement, far above honest results."""
_SIGNIFICANCE = 0.05
_PERIOD_MULTIPLES = np.geomspace(1, 1e9, 4000)[1:]
"""The lengths of period that are tried for `races_needed`, each 0.5% longer than the last."""

_ILLIQUID = "This made money on paper, but its markets were too small to have borne the stakes."
_LOOK_AHEAD = "The result shows signs of look-ahead, so do not trust it: see the warning."
_ONLY_A_FLOOR = "No edge shown: this lost money, but the prizes that it was not paid could explain that."
_ADVISED_LATE = "These bets were advised after their races were off, so they prove nothing."


@dataclass(frozen=True)
class RecentSeasons:
    """The result of the latest seasons, judged by themselves."""

    seasons: str
    bets: int
    profit: float
    roi: float
    roi_low: float
    roi_high: float
    verdict: Word
    earlier_roi: float


@dataclass(frozen=True)
class Tried:
    """A result seen as one of all the variants that have been tried on its races."""

    variants: int
    verdict: Word
    """The verdict once the interval is widened for that many tries."""
    roi_low: float
    roi_high: float
    sentence: str


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The conclusion about a ledger, with the figures that it rests on."""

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
    certainty: Literal["proven", "weakened", "unproven"]
    """`weakened` is a profit that does not survive the allowance for the variants tried."""
    recent: Word | None
    """The verdict on the latest seasons, allowing for what is known against the whole run."""
    only_beats_odds: bool
    """Whether the bets did better than the final odds can explain, yet prove no profit."""
    suspect: bool
    """Whether the bets seem to have known what no bettor could."""
    suspicions: tuple[str, ...]
    """The signs of look-ahead, as warnings."""
    tried: Tried | None

    def figures(self) -> dict[str, Any]:
        """Return the verdict under the keys of `--json`."""
        keys = "sentence", "roi_low", "roi_high", "late_money", "cut_roi", "cut_roi_low", "races_needed"
        return {"verdict": self.word, **{key: getattr(self, key) for key in keys}}


@dataclass(frozen=True, eq=False, kw_only=True)
class Doubts:
    """All that is known against a ledger besides its own bets. By default, nothing is."""

    late_money: float = LATE_MONEY
    best_of: int = 1
    """How many ledgers this one was picked from for its result, as a sweep's best cell is."""
    variants: int | None = None
    """How many variants the run log holds for these races, this one included."""
    suspicions: Sequence[str] = ()
    """Signs of look-ahead in the forecasts or the strategy."""
    replayed: tuple[History, np.ndarray] | None = None
    """The history and races of a replay, whose result is itself tested for signs of look-ahead."""
    luck: float = math.nan
    liquidity: Liquidity | None = None
    recent: RecentSeasons | None = None
    advised_late: bool = False
    """Whether every bet of a journal was advised after the off."""
    in_time: Verdict | None = None
    """If only some were, the verdict on the others."""


def reach_verdict(ledger: pd.DataFrame, races: int, doubts: Doubts | None = None) -> Verdict:
    """Judge the ledger of so many races, allowing for all that is known against it."""
    doubts = doubts or Doubts()
    sample = EffectiveSample.of(ledger)
    cut = _after_late_money(ledger, doubts.late_money) or sample
    low, high = (end.item() for end in sample.interval(doubts.best_of))

    word = _word(sample, cut, doubts.best_of)
    applied_cut = 0 if cut is sample else doubts.late_money
    sentence = _sentence(word, sample, low, applied_cut) + _hindsight(ledger)
    races_needed = 0 if word == "profit" else _races_needed(cut, races, doubts.best_of)

    if word == "loss" and (whole := with_unpaid_prizes(ledger)) is not None:
        _, best = EffectiveSample.of(whole).interval(doubts.best_of)
        if best.item() >= 0:
            word, sentence = "unproven", _ONLY_A_FLOOR + _hindsight(ledger)

    # No further races would remove these objections, so none are said to be needed.
    liquidity = doubts.liquidity
    if word == "profit" and liquidity and not liquidity.borne:
        word, sentence, races_needed = "unproven", _ILLIQUID, None
    suspicions = (*doubts.suspicions, *_suspicions_of_result(word, low, doubts))
    if suspicions:
        races_needed = None
    if word == "profit" and suspicions:
        word, sentence = "unproven", _LOOK_AHEAD
    if doubts.advised_late:
        word, sentence, races_needed = "unproven", _ADVISED_LATE, None
    suspect = bool(suspicions) or doubts.advised_late

    recent = doubts.recent.verdict if doubts.recent else None
    if word == "profit" and doubts.recent and recent != "profit":
        how = "lost money" if doubts.recent.profit < 0 else "would not prove it"
        sentence += f" Taken alone, {doubts.recent.seasons} {how}."
    if recent == "profit" and (suspect or (liquidity and not liquidity.bearable)):
        recent = "unproven"

    if in_time := doubts.in_time:
        word, sentence, races_needed = in_time.word, in_time.sentence, in_time.races_needed

    tried = _allow_for_tries(word, sample, cut, doubts.variants) if doubts.variants else None
    weakened = tried is not None and tried.verdict != word
    if weakened:
        sentence += f" As one of {doubts.variants:,} variants tried on these races, though, it could be luck."

    return Verdict(
        word=word,
        sentence=sentence,
        roi_low=low,
        roi_high=high,
        late_money=doubts.late_money,
        cut_roi=cut.roi.item(),
        cut_roi_low=cut.interval(doubts.best_of)[0].item(),
        races_needed=races_needed,
        certainty="weakened" if weakened else "unproven" if word == "unproven" else "proven",
        recent=recent,
        only_beats_odds=doubts.luck < _SIGNIFICANCE and word != "profit",
        suspect=suspect,
        suspicions=suspicions,
        tried=tried,
    )


def check_late_money(late_money: float) -> None:
    """Refuse a cut for late money that is not a fraction."""
    if not 0 <= late_money < 1:
        raise GayauError(
            f"--late-money cannot be {late_money:g}. It is a fraction below 1: write 4% as 0.04."
        )


def too_good_to_be_true(roi_low: float) -> str | None:
    """Return a warning if an interval starts too high. This catches leaks that an audit cannot scramble."""
    if not roi_low > _BELIEVABLE_ROI:
        return None
    return (
        f"The bets are too good to be true: they return {roi_low:+.0%} or more. "
        "The strategy, the forecasts or the odds probably know the results."
    )


def _suspicions_of_result(word: Word, roi_low: float, doubts: Doubts) -> list[str]:
    """Test a replay's return and, if it is a profit, whether its stored races were selected by result."""
    if doubts.replayed is None:
        return []
    history, races = doubts.replayed
    period = races[0] + np.flatnonzero(history.sound[races[0] : races[-1] + 1])
    selection_bias = selection_bias_warning(history, period) if word == "profit" else None
    return [warning for warning in (selection_bias, too_good_to_be_true(roi_low)) if warning]


def _after_late_money(ledger: pd.DataFrame, late_money: float) -> EffectiveSample | None:
    """Return the effective sample once bets chosen on final odds are cut, or None if there are none."""
    factor = np.where(ledger["preoff"].to_numpy(bool), 1, 1 - late_money)
    if not (factor < 1).any():
        return None
    payout = ledger["payout"].to_numpy(float) * np.where(won(ledger), factor, 1)
    return EffectiveSample.of(ledger.assign(payout=payout, odds=ledger["odds"].to_numpy(float) * factor))


def _word(sample: EffectiveSample, cut: EffectiveSample, tries: int) -> Word:
    """Return the verdict of the interval alone. A profit must survive the cut for late money."""
    if _proves_profit(cut, tries).item():
        return "profit"
    _, high = sample.interval(tries)
    return "loss" if (sample.has_enough_bets & (high < 0)).item() else "unproven"


def _proves_profit(sample: EffectiveSample, tries: int) -> np.ndarray:
    low, _ = sample.interval(tries)
    return sample.has_enough_winners & (low > 0)


def _races_needed(sample: EffectiveSample, races: int, tries: int) -> int | None:
    """Return how many more races with these results would prove a profit, if they can be extrapolated."""
    if not (sample.roi.item() > 0 and sample.has_enough_winners.item()):
        return None
    long_enough = _PERIOD_MULTIPLES[_proves_profit(sample.repeated(_PERIOD_MULTIPLES), tries)]
    return math.ceil(races * (long_enough[0] - 1)) if long_enough.size else None


def _allow_for_tries(word: Word, sample: EffectiveSample, cut: EffectiveSample, variants: int) -> Tried:
    """Widen the interval for the variants tried. That can only take a profit away."""
    low, high = (end.item() for end in sample.interval(variants))
    count = f"{plural(variants, 'variant')} on these races, this one included."
    if variants == 1:
        sentence = "No other variant on these races."
    elif word == "profit":
        word = _word(sample, cut, variants)
        outcome = "the profit stands" if word == "profit" else "the profit is unproven"
        sentence = f"{count} Allowing for that, the ROI is {low:+.1%} to {high:+.1%}, and {outcome}."
    else:
        sentence = f"{count} The more there are, the more a profit has to show."
    return Tried(variants, word, low, high, sentence)


def _sentence(word: Word, sample: EffectiveSample, low: float, cut: float) -> str:
    days, races, winning = (int(n.item()) for n in (sample.days, sample.races, sample.winning_races))
    roi = sample.roi.item()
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


def _hindsight(ledger: pd.DataFrame) -> str:
    """Return the sentence to add if any bets were chosen on the final odds."""
    late = int((~ledger["preoff"].to_numpy(bool)).sum())
    if not late:
        return ""
    which = "every bet was" if late == len(ledger) else f"{late:,} of the {len(ledger):,} bets were"
    return (
        f" It rests on hindsight: {which} chosen on the final odds, which nobody has while betting is open."
        " --odds preoff shows what could have been placed."
    )
