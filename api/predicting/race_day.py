"""`predict`: probabilities, fair odds and stakes for races that are not yet run."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np
import pandas as pd

from gayau.api.predicting import card_checks, card_tables
from gayau.api.predicting.forecaster import with_card
from gayau.api.predicting.meeting import ODDS_FREE, Meeting
from gayau.api.races import Stored, open_races
from gayau.api.spec import Choices, RunSpec
from gayau.api.strategies import AnyStrategy, strategy_name
from gayau.backtest.engine import advise
from gayau.data.cards import read_card
from gayau.data.readers.odds import read_odds
from gayau.data.source import Source
from gayau.data.tables import RACE_KEY, WITHDRAWN, Tables
from gayau.model import catalogue
from gayau.support.errors import GayauError

Card: TypeAlias = str | Path | date | pd.DataFrame
OddsFile: TypeAlias = str | Path | pd.DataFrame

_BLIND = "The form model never sees the odds, and backing its 'value' has lost about 11% in Hong Kong."
_NO_ODDS = (
    "No race has a full set of odds, and 'value' judged without them has lost about 11% in Hong Kong. "
    "Give odds with --odds-file."
)
_POLL_SECONDS = 0.05
_BET_COLUMNS = [*RACE_KEY, "pool", "combination", "stake", "odds", "probability"]


@dataclass(frozen=True, eq=False)
class Prediction:
    source: Source
    strategy: str
    warnings: list[str]
    """To be read before any advice."""
    races: pd.DataFrame
    """The card's races, each with its `model`, whether it is `priced`, `scratched` and a `note`."""
    runners: pd.DataFrame
    """The starters, with `probability`, `place_probability`, `fair_odds`, `odds`, `market`, the
    `expected_return` on $1 to win, the `stake` to win, all the `bets` that they head, and `reasons`."""
    bets: pd.DataFrame
    """Each bet's pool, combination, stake, expected `odds`, `probability` and `expected_return` on $1."""
    no_bets: str | None
    """Why there are none."""


def predict(card: Card, *, odds_file: OddsFile | None = None, **choices: Any) -> Prediction:
    """Forecast a card, given as a file, a table or a date to fetch, and stake it by a strategy.

    Odds come from the card or from `odds_file`. A race without them gets the `form` model's probabilities
    and no bets. `choices` are those of `RaceDay.open`, which also answers quickly again as odds change.
    """
    return RaceDay.open(card, **choices).predict(odds_file)


@dataclass(eq=False, repr=False)
class RaceDay:
    """A card and a strategy. The first prediction takes seconds, and one on new odds far less."""

    stored: Stored
    card: Tables
    spec: RunSpec
    race_nos: list[int]
    _meetings: dict[bytes, Meeting] = field(default_factory=dict)

    @classmethod
    def open(
        cls,
        card: Card,
        *,
        strategy: AnyStrategy = "ev",
        races: Iterable[int] = (),
        mapping: dict[str, str] | None = None,
        date_order: str | None = None,
        **choices: Unpack[Choices],
    ) -> "RaceDay":
        """`races` keeps only those race numbers. `mapping` and `date_order` are as in `import_data`."""
        spec, stored = RunSpec.of(strategy, **choices), open_races()
        tables = read_card(card, stored.store, mapping, date_order)
        card_checks.refuse_real_card_on_simulation(stored.history, tables)
        offered = sorted(set(tables.races["race_no"]))
        race_nos = list(races) or offered
        if absent := set(race_nos) - set(offered):
            raise GayauError(f"The card has no race {min(absent)}. It has {', '.join(map(str, offered))}.")
        return cls(stored, tables, spec, race_nos)

    def predict(self, odds_file: OddsFile | None = None) -> Prediction:
        entered = self.card.runners if odds_file is None else read_odds(odds_file, self.card.runners)
        meeting = self._meeting(entered)
        history, fields = meeting.history, meeting.history.fields
        races = meeting.races[history.races["race_no"].take(meeting.races).isin(self.race_nos)]
        if not fields.sizes[races].any():
            raise GayauError("Every runner is scratched, so there is nothing to predict.")
        odds, numbers = card_tables.odds_of(history, entered), history.starters["number"].to_numpy()
        judged = [
            card_checks.judge_odds(numbers[rows], odds[rows], meeting.usual_overround)
            for rows in map(slice, fields.offsets[races], fields.offsets[races + 1])
        ]
        priced, notes = (np.array(each) for each in zip(*judged, strict=True))

        runners, bets = [], pd.DataFrame(columns=["runner", *_BET_COLUMNS])
        if priced.any():
            tote, starters = meeting.on_odds(races[priced], odds)
            runners.append(starters)
            bets = advise(tote, self.spec.strategy, races[priced], self.spec.staking)
        if (unpriced := fields.rows(races[~priced])).size:
            runners.append(meeting.without_odds.loc[unpriced])
        return Prediction(
            source=replace(Source.of(history, races), left_out={}),
            strategy=strategy_name(self.spec.strategy),
            warnings=meeting.warnings + [_BLIND] * (self._model == ODDS_FREE and bool(priced.any())),
            races=card_tables.races(history, races).assign(
                model=np.where(priced, self._model, ODDS_FREE), priced=priced, note=notes
            ),
            runners=card_tables.staked(history, pd.concat(runners), odds, bets),
            bets=bets[_BET_COLUMNS].assign(expected_return=bets["probability"] * bets["odds"] - 1),
            no_bets=None if len(bets) else self.spec.strategy.why_no_bets() if priced.any() else _NO_ODDS,
        )

    def watch(self, odds_file: str | Path) -> Iterator[Prediction | GayauError]:
        """A prediction now and whenever the file is saved, or what is wrong with it. This never ends."""
        seen: object = ()
        while True:
            if (state := _state(Path(odds_file))) == seen:
                time.sleep(_POLL_SECONDS)
                continue
            seen = state
            try:
                yield self.predict(odds_file)
            except GayauError as error:
                yield error

    @property
    def _model(self) -> str:
        return self.spec.model or catalogue.DEFAULT

    def _meeting(self, entered: pd.DataFrame) -> Meeting:
        scratched = entered["status"].isin(WITHDRAWN).to_numpy().tobytes()
        if scratched not in self._meetings:
            # Each holds the features of the whole history, so only the latest is kept.
            self._meetings.clear()
            card = replace(self.card, runners=entered.assign(preoff_odds=np.nan))
            history, races = with_card(self.stored.history, card)
            self._meetings[scratched] = Meeting(
                self.stored, history, races, self._model, self.spec.strategy.needs_shares, self.spec.rules
            )
        return self._meetings[scratched]


def _state(path: Path) -> tuple[int, int, int] | None:
    """Changes whenever the file is saved, in place or by a rename over it."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
