"""Settling one opening of a pool over several races, from its dividends."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gayau.backtest.multi_race.parlay import Parlay
from gayau.backtest.multi_race.results import Outcome, Placings
from gayau.backtest.outcomes import WON
from gayau.backtest.pools.combinations import Numbers
from gayau.backtest.pools.pool import Pool
from gayau.backtest.pools.terms import Terms
from gayau.data.legs import PaidLeg
from gayau.data.rules import Prize
from gayau.data.tables import ANY_LEG, LEG_SHAPES

_Bets = set[tuple[Parlay, int]]


@dataclass(frozen=True, eq=False)
class PrizeSettlement:
    """Pays parlays that all have the same legs."""

    parlays: list[Parlay]
    outcome: Outcome
    prizes: Sequence[Prize]
    placings: Placings
    win: Pool
    """The Win pool, which knows each race's runners."""

    def pay(self, terms: Terms | None) -> None:
        """Pay each bet its best prize and any bonus. With `terms`, our stakes on a dividend dilute it."""
        held = [self._as_run(parlay) for parlay in self.parlays]
        dividends = [each for each in self.outcome.dividends if each.odds > 0]
        sharing, paid = Counter(each.prize for each in dividends), [_Bets() for _ in self.prizes]
        for prize, legs, odds in sorted(dividends, key=lambda each: self.prizes[each.prize].bonus):
            if not (winners := self._matching(held, legs)):
                continue
            paid[prize] |= winners
            if terms:
                share = terms.share * (self.prizes[prize].share or self.prizes[0].share) / sharing[prize]
                # A jackpot makes a pool larger than its estimate, and at least as large as its dividend.
                own = terms._replace(size=max(float(terms.size), odds * terms.unit / share), share=share)
                odds = float(own.price(odds, sum(parlay.exact_stake for parlay, _ in winners) / 100))
            for parlay, bet in winners:
                payout, before = round(parlay.exact_stake * odds), parlay.payouts.get(bet, 0)
                parlay.payouts[bet] = before + payout if self.prizes[prize].bonus else max(before, payout)
                parlay.outcomes[bet] = WON
        for parlay, bet in set().union(*paid[1:]) - paid[0]:
            parlay.consolation.add(bet)
        for prize in range(len(self.prizes)):
            if self.prizes[prize].share:
                self._note_unpaid(
                    prize,
                    held,
                    prize in sharing,
                    paid[prize] | (set() if self.prizes[prize].bonus else paid[0]),
                )

    def _note_unpaid(
        self, prize: int, held: list[list[Sequence[Numbers]]], recorded: bool, paid: _Bets
    ) -> None:
        """Note the bets that won a prize by the placings, and that no dividend paid."""
        legs, kinds = self.parlays[0].legs, self.prizes[prize].wins
        winners = [self.placings.winners(race, kind) for race, kind in zip(legs, kinds, strict=True)]
        counted = [
            (won, LEG_SHAPES[kind]) for won, kind in zip(winners, kinds, strict=True) if kind != ANY_LEG
        ]
        # A void leg cancels the lesser prizes.
        if not all(won for won, _ in counted):
            return
        # Placings may be amended after payment, so only a dead heat shows that a dividend is missing.
        if recorded and not any(won and len(won.runners) > shape.depth for won, shape in counted):
            return
        lesser_was_paid = any(each.prize >= prize for each in self.outcome.dividends)
        nobody_had_it = not recorded and (prize == 0 or lesser_was_paid or self.outcome.lists_every_prize)
        for parlay, bet in self._matching(held, winners) - paid:
            if nobody_had_it:
                parlay.unwon.add(bet)
            else:
                parlay.unrecorded.setdefault(bet, prize)

    def _matching(self, held: list[list[Sequence[Numbers]]], legs: Sequence[PaidLeg | None]) -> _Bets:
        found: _Bets = set()
        for parlay, combinations in zip(self.parlays, held, strict=True):
            chosen = []
            for leg, each in zip(legs, combinations, strict=True):
                chosen.append([at for at, numbers in enumerate(each) if leg is None or leg.pays(numbers)])
                if not chosen[-1]:
                    break
            else:
                found.update((parlay, bet) for bet in parlay.bets_among(chosen))
        return found

    def _as_run(self, parlay: Parlay) -> list[Sequence[Numbers]]:
        """Return each leg's combinations, with the favourite in place of any withdrawn horse.

        Dividends that name a withdrawn horse in a leg have already allowed for that.
        """
        held, win = list(parlay.combinations), self.win
        for leg, race in enumerate(parlay.legs):
            if (absent := set().union(*held[leg]) - win.running[race]) and all(
                win.can_settle(race, (number,)) for number in absent
            ):
                named = (paid.runners for each in self.outcome.dividends if (paid := each.legs[leg]))
                if all(runners <= win.running[race] for runners in named):
                    held[leg] = [self.placings.with_substitutes(race, numbers) for numbers in held[leg]]
        return held
