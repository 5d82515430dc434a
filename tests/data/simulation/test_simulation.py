from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.simulation import meetings, running, simulate, tote
from gayau.data.tables import KEYS, SECTIONS, WITHDRAWN
from tests.errors import refused


@pytest.fixture(scope="module")
def fair():
    return History.of(simulate(edge=0))


@pytest.fixture(scope="module")
def planted():
    return History.of(simulate())


def runs(history):
    """Every starter, with its last start and what a Win bet on it returned."""
    starters = history.with_preoff_odds(history.starters).assign(
        grade=history.races["race_class"].str[-1].astype(int).to_numpy()[history.fields.race],
        margin=history.starters["lengths_behind"].where(history.starters["position"] == 2),
        market=history.board("final").market,
        returned=history.win_dividends / 10,
    )
    starters["margin"] = starters.groupby("race")["margin"].transform("max")
    return starters.join(starters.groupby("horse_id").shift().add_prefix("last_"))


def against_market(starters):
    """Winners over the number that the final odds expected."""
    return (starters["position"] == 1).sum() / starters["market"].sum()


def paid(pool, shares, position):
    """A pool's dividends in one race, by combination, averaged over the noise in dividends."""
    rows = 300
    days = np.full(rows, np.datetime64("2024-01-01"))
    shares, position = (np.tile(np.array(values, float), (rows, 1)) for values in (shares, position))
    return {
        tuple(combination + 1): payouts.dividend[(payouts.picks == combination).all(axis=1)].mean()
        for payouts in tote.payouts(pool, shares, position, days, load_rules(), np.random.default_rng(0))
        for combination in np.unique(payouts.picks, axis=0)
    }


@pytest.mark.slow
@settings(max_examples=12)
@given(st.integers(1, 60), st.floats(0, 5), st.integers(0, 2**32), st.integers(8, 40), st.booleans())
def test_any_settings_give_exactly_that_many_sound_races(races, edge, seed, field_size, figure_5):
    tables = simulate(races, edge, seed, field_size=field_size, figure_5=figure_5)
    history = History.of(tables)
    assert len(history.races) == races
    assert history.simulated
    assert history.sound.all()
    assert 4 <= history.fields.sizes.min() <= history.fields.sizes.max() <= field_size
    assert not any(frame.duplicated(KEYS[name]).any() for name, frame in tables)
    assert not tables.runners.duplicated(["date", "horse_id"]).any()
    assert not history.starters.duplicated(["race", "jockey"]).any()
    assert not history.starters.duplicated(["race", "draw"]).any()


def test_the_seed_alone_decides_the_races():
    first, again, other = simulate(30, seed=1), simulate(30, seed=1), simulate(30, seed=2)
    assert all(frame.equals(getattr(again, name)) for name, frame in first)
    assert not first.runners.equals(other.runners)


@pytest.mark.parametrize(
    "wrong", [{"races": 0}, {"races": 10**9}, {"races": 2.5}, {"edge": -1}, {"edge": np.nan}, {"seed": -1}]
)
def test_absurd_settings_are_refused(wrong):
    with refused("invalid_argument", *map(repr, wrong.values())):
        simulate(**wrong)


def test_a_huge_simulation_adds_venues_and_not_years():
    circuits = meetings.regions_for(163_000)
    days = np.concatenate(list(meetings.seasons(163_000, circuits)))
    assert len(days) * circuits * meetings.RACES_A_MEETING == 163_000
    assert np.datetime64("2003-08-01") < days[0] < days[-1] < np.datetime64("2024-08-01")


@pytest.mark.slow
def test_the_market_resembles_the_default_circuits(fair):
    board, won = fair.board("final"), fair.starters["position"].to_numpy() == 1
    assert won[fair.fields.argmax(board.market)].mean() == pytest.approx(0.31, abs=0.02)
    assert fair.fields.sum(1 / board.odds).mean() == pytest.approx(1.23, abs=0.01)
    assert fair.fields.sizes.max() == 14
    assert fair.sound.all()


def test_most_meetings_have_boards_that_move_as_far_as_real_ones(fair):
    final = fair.board("final").market

    def move(at):
        moves = np.log(fair.board("preoff", at).market / final)
        return np.sqrt(np.average(moves[np.isfinite(moves)] ** 2, weights=final[np.isfinite(moves)]))

    assert [move(None), move("1h")] == pytest.approx([0.29, 0.36], abs=0.02)
    assert fair.board("any").preoff.mean() == 0.8
    assert set(pd.Series(fair.board("preoff", "5m").minutes).dropna()) == {10}


def test_late_money_is_informed(fair):
    starters = fair.with_preoff_odds(fair.starters)
    drift = np.log(starters["win_odds"] / starters["preoff_odds"])
    assert -0.07 < drift[starters["position"] == 1].mean() < -0.015
    assert drift[starters["preoff_odds"] >= 8].std() == pytest.approx(0.29, abs=0.04)


def test_horses_are_scratched_fall_and_dead_heat(fair):
    assert len(fair.withdrawn) > 100
    assert fair.withdrawn["status"].isin(WITHDRAWN).all()
    assert (
        fair.with_preoff_odds(fair.withdrawn)[["draw", "preoff_odds", "win_odds", "position"]]
        .isna()
        .all(axis=None)
    )
    assert fair.starters["position"].isna().equals(fair.starters["status"] != "finished")
    assert fair.starters["position"].isna().sum() > 20
    assert (fair.fields.sum(fair.starters["position"].to_numpy() == 1) == 2).any()


def test_times_margins_and_running_positions_agree_with_the_placings(fair):
    finishers = fair.starters.dropna(subset="position").sort_values(["race", "position"])
    steps = finishers.groupby("race")[["position", "finish_time", "lengths_behind"]].diff().dropna()
    assert (steps >= 0).all(axis=None)
    assert ((steps["position"] == 0) == (steps["lengths_behind"] == 0)).all()
    assert np.allclose(finishers[SECTIONS].sum(axis=1), finishers["finish_time"])
    last_call = finishers["running_positions"].str.split().str[-1].astype(float)
    assert last_call.equals(finishers["position"])


def test_displayed_odds_are_the_dividend_cut_off(fair):
    alone = fair.fields.sum(fair.starters["position"].to_numpy() == 1)[fair.fields.race] == 1
    winners = runs(fair)[alone].query("position == 1")
    over = (winners["returned"] - winners["win_odds"]).round(2)
    assert (over >= 0).all()
    assert (over < np.where(winners["win_odds"] < 10, 0.1, 1)).all()


def test_every_pool_pays_by_its_steps_in_every_field_large_enough(fair):
    for name, rules in load_rules().pools.items():
        dividends = fair.dividends[fair.dividends["pool"] == name]
        assert set(dividends["race"]) == set(np.flatnonzero(fair.fields.sizes >= rules.least_starters))
        above_least = dividends["dividend"][dividends["dividend"] != rules.least_dividend]
        assert (above_least > rules.least_dividend).all()
        assert (above_least % rules.dividend_step == 0).all()


def test_a_small_field_pays_two_places():
    assert set(paid("place", [1 / 6] * 6, [3, 1, 2, 4, 5, 6])) == {(2,), (3,)}


def test_a_dead_heat_for_first_pays_half_on_each_and_both_orders():
    shares, position = [0.125] * 8, [1, 1, 3, 4, 5, 6, 7, 8]
    assert paid("win", shares, position) == {(1,): 33, (2,): 33}
    assert set(paid("tierce", shares, position)) == {(1, 2, 3), (2, 1, 3)}
    assert paid("quinella", shares, position) == {(1, 2): pytest.approx(28 * 8.25, rel=0.04)}


def test_a_dead_heat_for_third_pays_four_places_and_six_pairs():
    shares, position = [0.125] * 8, [1, 2, 3, 3, 5, 6, 7, 8]
    full = 8.25 * 8 / 3
    assert paid("place", shares, position) == pytest.approx(
        {(1,): full, (2,): full, (3,): full / 2, (4,): full / 2}, rel=0.05
    )
    assert set(paid("quinella_place", shares, position)) == {(1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4)}


@pytest.mark.parametrize("pool", load_rules().pools)
def test_without_an_edge_every_ticket_loses_the_take(pool):
    """Run one race many times. The likeliest tickets are those whose return can be measured."""
    rng, rules, times = np.random.default_rng(0), load_rules(), 12_000
    strength, started = np.tile([2.5, 2, 1.5, 1, 0, -1, -1], (times, 1)), np.ones((times, 7), bool)
    position, _ = running.finish(strength, started, rng)
    days = np.full(times, np.datetime64("2024-01-01"))
    (payouts,) = tote.payouts(pool, tote.crowd(strength, started, pool), position, days, rules, rng)
    tickets = pd.Series(payouts.dividend).groupby(list(payouts.picks.T)).agg(["size", "sum"])
    returns = tickets.nlargest(4, "size")["sum"] / (10 * times)
    assert returns.max() < 0.93
    assert returns.mean() == pytest.approx(rules.pools[pool].paid_out.on(days[0]), abs=0.06)


def test_the_order_of_finish_follows_the_chances_that_the_crowd_prices():
    strength = np.tile([1.0, 0, -1, 0.5], (40_000, 1))
    position, _ = running.finish(strength, np.ones(strength.shape, bool), np.random.default_rng(0))
    first, second = (np.exp(d * strength[0]) / np.exp(d * strength[0]).sum() for d in running.DISCOUNTS[:2])
    for a, b in permutations(range(4), 2):
        seen = ((position[:, a] == 1) & (position[:, b] == 2)).mean()
        assert seen == pytest.approx(first[a] * second[b] / (1 - second[a]), abs=0.007)


@pytest.mark.parametrize(
    "idea",
    ["preoff_odds < 3", "preoff_odds > 20", "draw <= 3", "last_position == 1", "win_odds < preoff_odds"],
)
def test_without_an_edge_naive_ideas_lose(fair, idea):
    assert runs(fair).query(idea)["returned"].mean() < 0.95


@pytest.mark.slow
def test_the_planted_edge_pays_at_the_final_dividends(planted):
    assert runs(planted).query("last_position == 1 and draw <= 6")["returned"].mean() > 1.15
    assert runs(planted)["returned"].mean() < 0.85


@pytest.mark.slow
def test_figure_5_is_invisible_without_class_and_winning_margin():
    history = History.of(simulate(3000, edge=0, figure_5=True))
    lighter = runs(history).query("carried_weight < last_carried_weight")
    placed, unplaced = lighter.query("1 < last_position <= 6"), lighter.query("last_position > 6")
    promoted = lighter.query("last_position == 1 and grade < last_grade")
    for higher, lower in [
        (placed.query("grade == last_grade"), unplaced.query("grade == last_grade")),
        (promoted.query("last_margin >= 1"), promoted.query("last_margin < 1")),
    ]:
        assert against_market(higher) > 3 * against_market(lower)
    assert against_market(placed) == pytest.approx(against_market(unplaced), rel=0.2)
