"""`predict`: probabilities and tickets for races that are not yet run."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gayau.api.parameters import with_shared_keywords
from gayau.data.boards import Odds
from gayau.raceday.advice import Prediction, Predictor
from gayau.raceday.card import AnyCard, Card
from gayau.raceday.odds_sources import FileSource, OddsFile
from gayau.research.forecast_sources import OwnForecasts
from gayau.research.spec import RunSpec, run_choices
from gayau.research.strategies import AnyStrategy
from gayau.support.arguments import Day, as_day
from gayau.support.errors import GayauError


@with_shared_keywords
def predict(
    card: AnyCard,
    *,
    odds_file: OddsFile | None = None,
    strategy: AnyStrategy = "ev",
    races: int | str | Iterable[int | str] = (),
    journal: bool = False,
    mapping: dict[str, str] | None = None,
    date_order: str | None = None,
    legs: str | Iterable[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    model: str | None = None,
    forecasts: OwnForecasts | None = None,
    blend: bool = False,
    odds: Odds | None = None,
    at: str | None = None,
    venues: str | Iterable[str] | None = None,
    where: str | Iterable[str] | None = None,
    pools: str | Iterable[str] | None = None,
    stake: float | None = None,
    bankroll: float | None = None,
    rebate: bool = False,
    flexi: bool = False,
    commission: float | None = None,
    tickets: int | str | None = None,
    rules: str | Path | None = None,
) -> Prediction:
    """Forecast a card, and return its `races`, its `runners`, and a strategy's `bets` and `tickets`.

    A race without odds is decided on the card alone. To predict repeatedly as odds change, use `RaceDay`.

    Args:
        odds_file: Current odds, as a file or a data frame. They replace the card's own, race by race.
    """
    keywords = {name: value for name, value in locals().items() if name != "odds_file"}
    return RaceDay.open(**keywords).predict(odds_file)


@dataclass(frozen=True, eq=False, repr=False)
class RaceDay:
    """A card and a strategy, made by `RaceDay.open`. Only the first prediction takes seconds."""

    _predictor: Predictor
    _card: Card

    @classmethod
    @with_shared_keywords
    def open(
        cls,
        card: AnyCard,
        *,
        strategy: AnyStrategy = "ev",
        races: int | str | Iterable[int | str] = (),
        journal: bool = False,
        mapping: dict[str, str] | None = None,
        date_order: str | None = None,
        legs: str | Iterable[str] | None = None,
        settings: Mapping[str, Any] | None = None,
        model: str | None = None,
        forecasts: OwnForecasts | None = None,
        blend: bool = False,
        odds: Odds | None = None,
        at: str | None = None,
        venues: str | Iterable[str] | None = None,
        where: str | Iterable[str] | None = None,
        pools: str | Iterable[str] | None = None,
        stake: float | None = None,
        bankroll: float | None = None,
        rebate: bool = False,
        flexi: bool = False,
        commission: float | None = None,
        tickets: int | str | None = None,
        rules: str | Path | None = None,
    ) -> "RaceDay":
        """Load a card and a strategy, and return a `RaceDay` that is ready for odds.

        Args:
        """
        # Races at other venues are left off the prediction, whereas the run's filter would only bar bets.
        choices = run_choices(locals() | {"venues": None})
        predictor = Predictor(RunSpec.of(strategy, **choices), journal)
        return cls(predictor, Card.load(card, predictor.stored, races, venues, mapping, date_order, legs))

    def predict(self, odds_file: OddsFile | None = None) -> Prediction:
        """Return the prediction on the latest odds.

        Args:
            odds_file: Current odds, as a file or a data frame. They replace the card's own, race by race.
        """
        return self._predictor.predict(FileSource(self._card, odds_file, self._predictor.spec.rules))

    def watch(self, odds_file: str | Path) -> Iterator[Prediction | GayauError]:
        """Yield a prediction, or the error that prevented one, without end.

        One comes at once, and another whenever the file is saved, tickets freeze or a race goes off.

        Args:
            odds_file: The file of odds to watch. It need not exist yet.
        """
        return self._predictor.follow(FileSource(self._card, odds_file, self._predictor.spec.rules))


@with_shared_keywords
def predict_live(
    day: Day,
    *,
    strategy: AnyStrategy = "ev",
    races: int | str | Iterable[int | str] = (),
    journal: bool = False,
    settings: Mapping[str, Any] | None = None,
    model: str | None = None,
    forecasts: OwnForecasts | None = None,
    blend: bool = False,
    odds: Odds | None = None,
    at: str | None = None,
    venues: str | Iterable[str] | None = None,
    where: str | Iterable[str] | None = None,
    pools: str | Iterable[str] | None = None,
    stake: float | None = None,
    bankroll: float | None = None,
    rebate: bool = False,
    flexi: bool = False,
    commission: float | None = None,
    tickets: int | str | None = None,
    rules: str | Path | None = None,
) -> Generator[Prediction | GayauError, None, None]:
    """Follow the circuit's live odds, record them, and yield a prediction after each reading.

    It ends when betting closes. An error in the first prediction is raised, since it is likely to be a wrong
    argument. Later errors may pass, so they are yielded.

    Args:
        day: The day of the meeting.
        races: The numbers of the races to follow. The default is whichever is next to go.
    """
    # The feed's readers would slow down every `predict` from a file.
    from gayau.raceday.live import FeedSource

    predictor = Predictor(RunSpec.of(strategy, **run_choices(locals())), journal)
    with FeedSource.open(predictor.stored, as_day(day), races, has_cut_off=bool(at)) as source:
        yield predictor.predict(source)
        yield from predictor.follow(source)
