"""The prices of tickets over several races, and those that the built-in strategies choose."""

import math
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from gayau.strategies.ev import ExpectedValue
from gayau.strategies.kelly import Kelly
from gayau.strategies.top_pick import TopPick
from tests.backtest.multi_race.meetings import LEGS, POOLS, VAST, meeting, with_dividends
from tests.backtest.racing import card_of, run, tote
from tests.errors import refused

FIRST = np.array([0])
THRESHOLD = 0.05
ONE_PRIZE = "pools.double.lesser_prizes = []\npools.treble.lesser_prizes = []"


@cache
def market(seed=0, runners=5, size=VAST, spread=0.6, rules=""):
    """Return the tote of six races with random odds, on which the forecasts differ from the market."""
    random = np.random.default_rng(seed)
    chances = random.dirichlet(np.full(runners, 4), 6)
    history = meeting(races=6, odds=dict(enumerate((0.82 / chances).tolist(), 1)), size=size, rules=rules)
    history = with_dividends(history)
    opinion = history.fields.normalise(chances.ravel() * random.lognormal(0, spread, chances.size))
    return tote(history, opinion)


def whole_field(own, pool, stake=0):
    """Return the quote of every combination of the pool that opens with the first race."""
    return card_of(own, 0).quote(pool, "/".join("F" * LEGS.get(pool, 2)), stake).set_index("combination")


def chosen(own, strategy, pool, **staking):
    return run(own, strategy, FIRST, pools=pool, **staking).ledger


def selections(runners, picks):
    """Return the combinations of every box and banker in one leg."""
    field, found = range(1, runners + 1), set()
    for count in range(picks):
        for bankers in combinations(field, count):
            rest = [number for number in field if number not in bankers]
            for others in (each for size in range(picks - count, 9) for each in combinations(rest, size)):
                held = (sorted(bankers + each) for each in combinations(others, picks - count))
                found.add(frozenset("-".join(map(str, each)) for each in held))
    return list(found)


def best_ticket(gain, pool, runners):
    """Return the greatest gain of any one ticket, by trying them all."""
    picks = 3 if "trio" in pool else 1
    names = ["-".join(map(str, each)) for each in combinations(range(1, runners + 1), picks)]
    totals = gain[list(map("/".join, product(names, repeat=LEGS[pool])))].to_numpy()
    totals = totals.reshape([len(names)] * LEGS[pool])
    masks = np.array([[name in held for name in names] for held in selections(runners, picks)], float)
    for _ in range(LEGS[pool]):
        totals = np.tensordot(totals, masks, (0, 1))
    return max(totals.max(), 0)


# Prices


def test_a_combinations_chance_is_the_product_of_its_legs():
    own = market()
    first, second = card_of(own, 0).legs("double")
    quote = whole_field(own, "double")
    assert quote["probability"].tolist() == pytest.approx(
        np.outer(first.probability, second.probability).ravel()
    )
    assert quote["market"].tolist() == pytest.approx(np.outer(first.market, second.line).ravel())
    assert quote["value"].tolist() == pytest.approx(quote["probability"] * quote["odds"] - 1)


@pytest.mark.parametrize(("pool", "winners"), [*((pool, 1) for pool in POOLS[:4]), ("six_up", 64)])
def test_the_chances_of_a_whole_field_add_up_to_its_winners(pool, winners):
    assert whole_field(market(runners=4), pool)["probability"].sum() == pytest.approx(winners, rel=1e-4)


@pytest.mark.parametrize("pool", POOLS)
def test_following_the_market_is_expected_to_lose_about_the_take(pool):
    quote = whole_field(market(runners=5, spread=0), pool)
    paid_out = 0.825 if pool == "double" else 0.75
    assert np.average(1 + quote["value"], weights=quote["market"]) == pytest.approx(paid_out, abs=0.07)


def test_a_stake_lowers_its_own_quote_and_the_longest_odds_most():
    own = market(size=200_000)
    before, after = (whole_field(own, "double", stake)["odds"] for stake in (0, 1000))
    assert (after < before).all()
    assert (after / before).idxmin() == before.idxmax()


def test_the_ledger_has_the_prices_that_were_quoted():
    own = market(size=5_000_000)
    ledger, columns = chosen(own, ExpectedValue(), "treble"), ["probability", "market", "odds"]
    assert ledger[columns].to_numpy() == pytest.approx(
        whole_field(own, "treble", 100).loc[ledger["combination"], columns].to_numpy()
    )


def test_a_pool_that_does_not_open_with_the_race_has_no_legs_and_no_quote():
    card = card_of(market(), 5)
    assert (card.legs("double"), card.later, len(card.quote("double", "1/1"))) == ([], [], 0)


def test_a_pool_is_asked_for_in_the_way_that_fits_it():
    with refused("invalid_bet", "race.legs", "race.quote"):
        card_of(market(), 0).pool("double")
    with refused("invalid_bet", "one race"):
        card_of(market(), 0).legs("win")


# top-pick


@pytest.mark.parametrize("pool", [*POOLS, "all_up"])
def test_top_pick_backs_the_most_probable_combination(pool):
    own = market(runners=4)
    ledger = chosen(own, TopPick(20), pool)
    assert ledger[["combination", "stake"]].to_numpy().tolist() == [
        [whole_field(own, pool)["probability"].idxmax(), 20]
    ]


def test_top_pick_bets_once_in_each_pool_that_opens():
    ledger = run(market(), TopPick(10), pools=["win", "double", "treble", "six_up"]).ledger
    assert ledger["pool"].value_counts().to_dict() == {"win": 6, "double": 5, "treble": 2, "six_up": 1}
    assert ledger["race"].is_monotonic_increasing


# ev


@pytest.mark.parametrize("size", [VAST, 3_000_000])
@pytest.mark.parametrize("pool", ["double", "treble", "double_trio", "triple_trio"])
def test_one_ticket_is_nearly_the_best_that_brute_force_finds(pool, size):
    found = best = 0
    for seed in range(3):
        own = market(seed, size=size)
        gain = whole_field(own, pool, 10)["value"] - THRESHOLD
        ours = gain[chosen(own, ExpectedValue(THRESHOLD, stake=10), pool, tickets=1)["combination"]].sum()
        possible = best_ticket(gain, pool, 5)
        assert 0.75 * possible <= ours <= possible + 1e-6
        found, best = found + ours, best + possible
    assert found >= 0.97 * best > 0


@pytest.mark.parametrize("pool", [*POOLS, "all_up"])
def test_more_tickets_gain_more_and_never_repeat_a_combination(pool):
    own, gains = market(runners=4 if pool == "six_up" else 5), []
    gain = whole_field(own, pool, 10)["value"] - THRESHOLD
    for most in (1, 3, 8):
        ledger = chosen(own, ExpectedValue(THRESHOLD, stake=10), pool, tickets=most)
        assert 1 <= ledger["ticket"].nunique() <= most
        assert ledger["combination"].is_unique
        assert (gain[ledger["combination"]].groupby(ledger["ticket"].to_numpy()).sum() > 0).all()
        gains.append(gain[ledger["combination"]].sum())
    assert gains == sorted(gains)
    assert gains[-1] >= 0.9 * gain.clip(lower=0).sum()


@pytest.mark.parametrize("pool", [*POOLS, "all_up"])
def test_with_all_tickets_ev_backs_exactly_the_combinations_above_its_threshold(pool):
    own = market(runners=4 if pool == "six_up" else 5)
    value = whole_field(own, pool, 10)["value"]
    ledger = chosen(own, ExpectedValue(0.2, stake=10), pool, tickets="all")
    assert sorted(ledger["combination"]) == sorted(value.index[value > 0.2])
    assert ledger["ticket"].is_unique


def test_a_tickets_text_holds_exactly_its_combinations():
    own = market()
    for selection, bets in chosen(own, ExpectedValue(), "double_trio").groupby("selection"):
        assert card_of(own, 0).quote("double_trio", selection)["combination"].tolist() == [
            *bets["combination"]
        ]


@pytest.mark.parametrize("strategy", [ExpectedValue(), Kelly(shrink=False)])
def test_the_market_itself_is_given_no_bets(strategy):
    assert run(market(spread=0), strategy, pools=[*POOLS[:4], "all_up"]).ledger.empty


@pytest.mark.parametrize("tickets", [3, "all"])
@pytest.mark.parametrize(
    ("pool", "least", "most"), [("double", 12, 30), ("all_up", 12, 30), ("treble", 60, 150)]
)
def test_ev_keeps_within_the_limits_on_odds(pool, least, most, tickets):
    for seed in range(2):
        own = market(seed, rules=ONE_PRIZE)
        ledger = chosen(own, ExpectedValue(-0.2, least, most), pool, tickets=tickets)
        assert len(ledger)
        assert ledger["odds"].between(least, most).all(), ledger["odds"].tolist()


@pytest.mark.parametrize("tickets", [3, "all"])
@pytest.mark.parametrize("strategy", [ExpectedValue(-0.9, stake=500), Kelly(1, 1, 1, shrink=False)])
def test_the_stakes_keep_within_what_the_pool_bears(strategy, tickets):
    own = market(size=100_000, spread=1.2)
    for pool in ("double", "double_trio"):
        ledger = chosen(own, strategy, pool, tickets=tickets, bankroll=1e8)
        assert 0 < ledger["stake"].sum() <= own.rules.stake_limit * 100_000


def test_ev_bets_a_triple_trio_of_full_fields_without_listing_it():
    ledger = chosen(market(runners=14, size=1e7), ExpectedValue(stake=1), "triple_trio", flexi=True)
    assert 1 <= ledger["ticket"].nunique() <= 3
    assert ledger["combination"].is_unique
    assert (ledger["probability"] * ledger["odds"]).mean() > 1 + THRESHOLD
    assert (ledger.groupby("ticket")["stake"].sum().round(2) % 10 == 0).all()


def test_ev_has_only_flat_stakes_over_several_races():
    with refused("conflicting_arguments", "proportional"):
        chosen(market(), ExpectedValue(staking="proportional"), "double")


def test_a_races_tickets_do_not_depend_on_the_other_races_or_pools_of_the_run():
    own, columns = market(), ["combination", "stake", "odds"]
    whole = run(own, ExpectedValue(), pools=["win", "double", "treble"]).ledger
    alone = run(own, ExpectedValue(), np.array([3]), pools="double").ledger
    assert len(alone)
    assert whole.query("race == 3 and pool == 'double'")[columns].to_numpy().tolist() == (
        alone[columns].to_numpy().tolist()
    )


# kelly


@pytest.mark.parametrize("pool", ["double", "all_up"])
def test_kelly_stakes_one_good_combination_by_the_formula(pool):
    history = with_dividends(meeting(odds=dict.fromkeys((1, 2), (3.3,) * 4), rules=ONE_PRIZE))
    own = tote(history, [0.7, 0.1, 0.1, 0.1])
    chance, odds = whole_field(own, pool).loc["1/1", ["probability", "odds"]]
    ledger = chosen(own, Kelly(0.1, 1, 1, shrink=False), pool, tickets=1)
    assert ledger["combination"].tolist() == ["1/1"]
    assert ledger["stake"].item() == pytest.approx(10_000 * (chance * odds - 1) / (odds - 1), rel=0.2)


@pytest.mark.parametrize("flexi", [False, True])
@pytest.mark.parametrize("pool", POOLS)
def test_kelly_bets_good_tickets_within_its_limits(pool, flexi):
    kelly = Kelly(race_cap=0.02, stake=200, shrink=False)
    ledger = chosen(market(size=3e6, spread=1), kelly, pool, tickets=2, flexi=flexi)
    assert 1 <= ledger["ticket"].nunique() <= 2
    assert ledger["combination"].is_unique
    assert ledger["stake"].max() <= 200
    assert ledger["stake"].sum() <= 2000 + 1e-6
    assert ((ledger["probability"] * ledger["odds"]).groupby(ledger["ticket"]).mean() > 1).all()


def test_kellys_caps_hold_over_all_the_pools_of_a_race_and_a_day():
    kelly = Kelly(1, race_cap=0.02, day_cap=0.05, shrink=False)
    ledger = run(market(spread=1), kelly, pools=["win", "double", "treble", "all_up"]).ledger
    assert ledger.groupby("race")["stake"].sum().max() <= 2000
    assert 4000 < math.fsum(ledger["stake"]) <= 5000
