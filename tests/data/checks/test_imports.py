import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from gayau import api
from gayau.support.errors import GayauError
from tests.data.fair_races import fair_races, paid
from tests.data.invented import import_frames
from tests.errors import refused

pytestmark = pytest.mark.slow

RACES = fair_races(120)
PAID = paid(RACES)
LATE = RACES["date"] > "2022-01-27"


@pytest.mark.parametrize(
    ("unit", "written"),
    [
        ("per-10", lambda odds: odds * 10),
        ("per-100", lambda odds: odds * 100),
        ("to-1", lambda odds: (odds - 1).clip(1)),
        ("percent", lambda odds: (100 / odds).clip(1)),
    ],
)
def test_a_stretch_of_odds_in_another_unit_is_refused_with_the_option_that_converts_it(
    tmp_path, unit, written
):
    odds = RACES["win_odds"].mask(LATE, written(RACES["win_odds"]))
    with refused("inconsistent_data", f"--odds-unit {unit} "):
        import_frames(tmp_path, RACES.assign(win_odds=odds))


@pytest.mark.parametrize(
    ("pool", "stake"), [("win", 20), ("place", 100), ("quinella", 100), ("quinella", 50)]
)
def test_one_pool_on_another_stake_is_refused(tmp_path, pool, stake):
    wrong = PAID.assign(dividend=PAID["dividend"].mask(PAID["pool"] == pool, PAID["dividend"] * stake / 10))
    with refused("inconsistent_data", f"The {pool} dividends", f"--dividend-stake {stake};"):
        import_frames(tmp_path, RACES, wrong)


def test_a_board_of_winners_is_refused_and_one_of_favourites_is_not(tmp_path):
    assert import_frames(tmp_path, RACES, PAID).remarks == []
    winners = PAID.query("pool == 'quinella'").rename(columns={"dividend": "odds"}).assign(odds=20.0)
    with refused("inconsistent_data", "quinella", "120 of 120"):
        import_frames(tmp_path, winners)
    assert import_frames(tmp_path, winners.assign(combination="1-2")).added["odds"] == 120


def by_race(runners, values):
    return values.groupby([runners["date"], runners["race_no"]])


def winners_odds(runners):
    return by_race(runners, runners["win_odds"].where(runners["position"] == 1)).transform("min")


def favourite_won(runners):
    return winners_odds(runners) == by_race(runners, runners["win_odds"]).transform("min")


def chance(runners, share):
    """Whole races, picked at random."""
    return np.random.default_rng(0).random(1000)[by_race(runners, runners["number"]).ngroup()] < share


def again(runners, picked, share):
    later = [runners["date"] + pd.Timedelta(days=100 * n) for n in range(1, 2 + int(4 * share))]
    return pd.concat([runners, *(runners.assign(date=dates)[picked] for dates in later)], ignore_index=True)


DAMAGE = {
    "the last few home": lambda r, share: r[r["position"] <= 10 - int(8 * share)],
    "beaten outsiders": lambda r, share: r[(r["position"] <= 3) | (r["win_odds"] < 30 - 27 * share)],
    "losers in some races": lambda r, share: r[(r["position"] <= 2) | ~chance(r, share)],
    "upsets": lambda r, share: r[favourite_won(r) | ~chance(r, share)],
    "favourites' wins": lambda r, share: r[(winners_odds(r) > 9) | ~chance(r, share)],
    "odds times ten": lambda r, share: r.assign(win_odds=r["win_odds"] * (1 + 9 * chance(r, share))),
    "longer odds": lambda r, share: r.assign(win_odds=r["win_odds"] * (1 + share)),
    "winners' odds": lambda r, share: r.assign(
        win_odds=r["win_odds"] * (1 + 3 * share * (r["position"] == 1))
    ),
    "sorted odds": lambda r, _: r.assign(position=by_race(r, r["win_odds"]).rank(method="first")),
    "a cut": lambda r, share: r.sort_values("position", kind="stable")[: int(len(r) * (1 - 0.8 * share))],
    "repeated wins": lambda r, share: again(r, favourite_won(r), share),
    "repeated upsets": lambda r, share: again(r, winners_odds(r) > 9, share),
}


class Outsiders(api.Strategy):
    def on_race(self, race, bankroll):
        return [api.Bet.win(number, 10) for number in race.numbers[race.odds > 9]]


@pytest.mark.parametrize(
    ("kind", "share", "remark"),
    [("upsets", 0.8, "favourites win"), ("losers in some races", 0.15, "others of the same days lack")],
)
def test_races_that_are_whole_but_picked_by_their_results_are_remarked_on(tmp_path, kind, share, remark):
    assert remark in import_frames(tmp_path, DAMAGE[kind](fair_races(300), share)).remarks[0]


def examples(test):
    for kind in DAMAGE:
        test = example([kind], 0.85, None, 0)(test)
    return test


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(list(DAMAGE)), min_size=1, max_size=2),
    st.floats(0.1, 1),
    st.sampled_from([None, 1, 2, 10]),
    st.integers(0, 3),
)
@examples
def test_no_damage_turns_a_strategy_without_an_edge_into_a_profit(
    tmp_path_factory, monkeypatch, kinds, share, dividend_unit, seed
):
    folder = tmp_path_factory.mktemp("damaged")
    monkeypatch.setenv("GAYAU_HOME", str(folder / "home"))
    whole = runners = fair_races(400, seed=seed)
    for kind in kinds:
        runners = DAMAGE[kind](runners, share)
    tables = [runners]
    if dividend_unit:
        dividends = paid(whole).merge(runners[["date", "race_no"]].drop_duplicates())
        tables.append(dividends.assign(dividend=dividends["dividend"] * dividend_unit))
    try:
        scored = import_frames(folder, *tables).check.info.sound
    except GayauError:
        return
    for strategy in ("top-pick", Outsiders) if scored else ():
        assert api.backtest(strategy, model="market").summary.verdict.word != "profit"
