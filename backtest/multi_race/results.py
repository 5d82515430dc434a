"""What the tables record of a pool over several races: when it opened, and what each of its prizes paid."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gayau.backtest.pools.combinations import Numbers
from gayau.data.history import History
from gayau.data.legs import Legs, Meetings, PaidLeg, parse_paid_legs
from gayau.data.rules import MultiRaceRules, Prize
from gayau.data.tables import ANY_LEG, ANY_RUNNERS, DIVIDEND_STAKE, LEG_SHAPES, REFUND

_DEEPEST_PLACING = max(shape.places for shape in LEG_SHAPES.values())


class Dividend(NamedTuple):
    prize: int
    """Its index in `MultiRaceRules.prizes`."""
    legs: list[PaidLeg | None]
    odds: float
    """The return on 1, or NaN if the source says that nobody had it."""


@dataclass
class Outcome:
    """How one pool of one meeting ended."""

    dividends: list[Dividend] = field(default_factory=list)
    """The list is empty if the pool was refunded."""
    lists_every_prize: bool = False
    """True if the pool may go unwon and its source lists every prize. A missing prize was then not won."""


class Placings:
    """Says who won a leg by the placings, and who took a withdrawn horse's place."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._winners: dict[tuple[int, str], PaidLeg | None] = {}

    def winners(self, race: int, leg: str) -> PaidLeg | None:
        """Return what won this kind of leg, or None if any selection did or the race has no placings."""
        if (race, leg) not in self._winners:
            shape, placed = LEG_SHAPES[leg], self._placed.get(race)
            winners = None
            if placed and leg != ANY_LEG:
                counted = [
                    (position, number)
                    for position, number in placed
                    if shape.first <= position <= shape.places
                ]
                # Only those who share the last of the places can be left out of a winning combination.
                tied = counted[-1][0] if len(counted) > shape.picks else np.inf
                bankers = [number for position, number in counted if position < tied and shape.picks > 1]
                winners = PaidLeg(frozenset(bankers), frozenset(number for _, number in counted))
            self._winners[race, leg] = winners
        return self._winners[race, leg]

    def starters(self, race: int) -> list[int]:
        """Return the race's numbers by their final odds. Of joint favourites, the worse placed leads."""
        rows = slice(*self._history.fields.offsets[race : race + 2])
        numbers, odds, position = (column[rows] for column in self._columns)
        return numbers[np.lexsort([-np.nan_to_num(position, nan=np.inf), odds])].tolist()

    def with_substitutes(self, race: int, numbers: Numbers) -> Numbers:
        """Replace each non-runner by the favourite or, if that is already named, by the next."""
        starters = self.starters(race)
        substitutes = (number for number in starters if number not in numbers)
        return tuple(number if number in starters else next(substitutes, number) for number in numbers)

    @cached_property
    def _columns(self) -> list[np.ndarray]:
        return [self._history.starters[name].to_numpy() for name in ("number", "win_odds", "position")]

    @cached_property
    def _placed(self) -> dict[int, list[tuple[float, int]]]:
        numbers, _, position = self._columns
        rows = np.flatnonzero(position <= _DEEPEST_PLACING)
        rows = rows[np.argsort(position[rows], kind="stable")]
        placed = defaultdict(list)
        for race, place, number in zip(
            *(each[rows].tolist() for each in (self._history.fields.race, position, numbers)), strict=True
        ):
            placed[race].append((place, number))
        return placed


def recorded_outcomes(
    history: History, name: str, rules: MultiRaceRules, meetings: Meetings, placings: Placings
) -> dict[Legs, Outcome]:
    """Return the outcome of each of the pool's openings that has a row among the dividends, in race order."""
    table, prizes = history.dividends[history.dividends["pool"] == name], rules.prizes
    outcomes: dict[Legs, Outcome] = defaultdict(Outcome)
    # A source that keeps one line a pool never has two dividends that both name every leg.
    spanning = history.dividends[history.dividends["pool"].isin(history.rules.multi_race)]
    named = spanning[~spanning["combination"].str.contains(ANY_RUNNERS)]
    whole = set(named["race"][named.duplicated(["race", "pool"])])
    for race, stated, combination, dividend in zip(
        *(table[column].tolist() for column in ("race", "legs", "combination", "dividend")), strict=True
    ):
        if not (legs := meetings.ending(race, rules.legs, stated if isinstance(stated, str) else "")):
            continue
        if combination == REFUND:
            outcomes.setdefault(legs, Outcome())
        elif len(paid := parse_paid_legs(combination)) == rules.legs:
            scores = [_similarity(paid, prizes[0], legs, placings)]
            if scores[0] < rules.legs:
                scores += (_similarity(paid, prize, legs, placings) for prize in prizes[1:])
            outcomes[legs].dividends.append(
                Dividend(scores.index(max(scores)), paid, dividend / DIVIDEND_STAKE)
            )
            outcomes[legs].lists_every_prize = rules.jackpot and race in whole
    return dict(sorted(outcomes.items()))


def unlisted_openings(
    history: History, rules: MultiRaceRules, recorded: list[Legs], meetings: Meetings
) -> list[Legs]:
    """Return the usual legs of a jackpot pool at the meetings that seem to lack it because nobody won it.

    Those lie between its first and last dividends. A meeting is excused if it also lacks the pools that are
    always won, since its source then missed it.
    """
    if not (rules.jackpot and recorded):
        return []
    meeting = history.races.groupby(["date", "venue"], sort=False).ngroup().to_numpy()
    always_won = [name for name, pool in history.rules.multi_race.items() if not pool.jackpot]
    covered = meeting[history.dividends["race"][history.dividends["pool"].isin(always_won)]]
    unlisted = ~np.isin(meeting, meeting[[legs[0] for legs in recorded]])
    if covered.size:
        unlisted &= np.isin(meeting, covered)
    races = (race for race in np.flatnonzero(unlisted).tolist() if recorded[0][0] < race < recorded[-1][0])
    return list(filter(None, (meetings.usual_legs(race, rules, rules.legs) for race in races)))


def _similarity(paid: list[PaidLeg | None], prize: Prize, legs: Legs, placings: Placings) -> float:
    """Return how well a dividend's runners match those that won a prize, as a sum of Jaccard indices."""
    total = 0.0
    for leg, race, kind in zip(paid, legs, prize.wins, strict=True):
        winners = placings.winners(race, kind)
        if leg and winners:
            total += len(leg.runners & winners.runners) / len(leg.runners | winners.runners)
        else:
            total += leg is None and winners is None
    return total
