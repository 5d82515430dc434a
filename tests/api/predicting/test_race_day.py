import json
import shutil
import signal
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

from gayau import api
from gayau.api.fitting.forecasts import load_forecasts
from gayau.api.predicting.race_day import RaceDay
from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.data.store import Store
from gayau.data.tables import AFTER_THE_OFF, Tables
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers

OPENING_DAY = pd.Timestamp("2023-09-03")
EAGER = {"threshold": -0.2}


def before(tables, day):
    return History.of(Tables.of(**{name: frame[frame["date"] < day] for name, frame in tables}), 1.0)


@pytest.fixture(scope="module")
def tables():
    """A season, from its 400th race on, and the next one's opening day."""
    whole = simulate(810)
    first = whole.races["date"].iloc[400]
    return Tables.of(**{name: frame[frame["date"] >= first] for name, frame in whole})


@pytest.fixture(scope="module")
def fitted(tables, tmp_path_factory):
    """A store of those races whose models are small, and fitted once for all of these tests."""
    store = Store(tmp_path_factory.mktemp("fitted"))
    with store.lock():
        store.write(History.of(tables, 1.0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAYAU_HOME", str(store.folder))
        for model in ("ensemble", "form"):
            api.fit(model, settings={"members": 2}, jobs=1)
    return store.folder


@pytest.fixture
def season_end(fitted, home, keep, tables):
    """The store as it stood on the eve of the opening day."""
    shutil.copytree(fitted, home)
    return keep(before(tables, OPENING_DAY))


@pytest.fixture
def card(tables):
    """The opening day's first two races, with their pre-off odds."""
    runners = tables.runners.merge(tables.races).query("date == @OPENING_DAY and race_no <= 2")
    runners = runners.dropna(subset="preoff_odds").reset_index(drop=True)
    return runners.drop(columns=[*AFTER_THE_OFF, "win_odds"])


@pytest.fixture
def odds(card):
    return card[["race_no", "number", "preoff_odds"]].set_axis(["race", "number", "odds"], axis=1)


@pytest.fixture
def blank(card):
    return card.drop(columns="preoff_odds")


def walk_forward(model):
    forecasts = load_forecasts(model, workers=Workers(1))
    return forecasts.frame(forecasts.races(OPENING_DAY.date())[:1])["probability"]


@pytest.mark.parametrize("model", ["ensemble", "form"])
def test_a_seasons_first_race_gets_its_walk_forward_forecast(fitted, home, keep, tables, card, model):
    shutil.copytree(fitted, home)
    expected = walk_forward(model)
    shutil.rmtree(home / "fits" / model / "preoff")
    keep(before(tables, OPENING_DAY))
    predicted = api.predict(card, model=model, races=[1]).runners["probability"]
    np.testing.assert_allclose(predicted, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("strategy", "choices"),
    [("ev", {"settings": EAGER, "pools": ["win", "place", "quinella"]}), ("top-pick", {"stake": 50})],
)
def test_the_bets_are_those_of_the_backtest(fitted, home, card, strategy, choices):
    shutil.copytree(fitted, home)
    ledger = api.backtest(strategy, start=OPENING_DAY.date(), **choices).ledger.query("race_no == 1")
    prediction = api.predict(card, strategy=strategy, races=[1], **choices)
    columns = ["pool", "combination", "stake", "odds", "probability"]
    assert len(ledger)
    pd.testing.assert_frame_equal(prediction.bets[columns], ledger[columns], rtol=1e-5)
    assert prediction.warnings[-1].startswith("This card has been run")


def test_without_odds_the_form_model_speaks_and_nothing_is_staked(season_end, blank):
    prediction = api.predict(blank, strategy="top-pick")
    assert prediction.races["model"].tolist() == ["form", "form"]
    assert prediction.bets.empty
    assert "11%" in prediction.no_bets
    assert prediction.runners[["odds", "market", "expected_return"]].isna().all(axis=None)
    totals = prediction.runners.groupby("race_no")[["probability", "place_probability"]].sum()
    np.testing.assert_allclose(totals, [[1, 3], [1, 3]])


def test_only_races_with_whole_and_credible_odds_are_bet_on(season_end, blank, odds):
    day = RaceDay.open(blank, strategy="top-pick")
    assert day.predict(odds).bets["race_no"].tolist() == [1, 2]

    short = day.predict(odds.iloc[1:])
    assert short.races["model"].tolist() == ["form", "ensemble"]
    assert short.races["note"][0].startswith("No odds for no. 1,")
    assert short.bets["race_no"].tolist() == [2]

    generous = day.predict(odds.assign(odds=odds["odds"] * odds["race"]))
    assert "bargain" in generous.races["note"][1]
    assert generous.bets["race_no"].tolist() == [1]


def test_new_odds_give_what_a_fresh_start_would(season_end, blank, odds):
    day, moved = RaceDay.open(blank), odds.assign(odds=odds.groupby("race")["odds"].transform(np.roll, 1))
    first, second = day.predict(odds).runners, day.predict(moved).runners
    assert not np.allclose(first["probability"], second["probability"])
    pd.testing.assert_frame_equal(second, api.predict(blank, odds_file=moved).runners)


def test_a_scratching_leaves_the_field(season_end, card, odds):
    outsider = odds.query("race == 1").nlargest(1, "odds")
    number = outsider["number"].item()
    prediction = api.predict(card, odds_file=outsider.assign(odds="SCR"), races=[1])
    assert prediction.races["scratched"][0] == [number]
    assert number not in prediction.runners["number"].tolist()
    assert prediction.runners["probability"].sum() == pytest.approx(1)
    assert prediction.races["priced"].all()


@pytest.mark.parametrize("left", [0, 1, 3])
def test_a_race_that_scratchings_gut_leaves_the_others_alone(season_end, card, odds, left):
    out = odds.query("race == 2").iloc[left:].assign(odds="SCR")
    prediction = api.predict(card, odds_file=out, strategy="top-pick")
    gutted = prediction.runners.query("race_no == 2")
    assert prediction.bets["race_no"].tolist() == [1]
    assert len(gutted) == left
    assert gutted["probability"].sum() == pytest.approx(min(left, 1))
    assert gutted["place_probability"].isna().all()


def test_first_starters_strangers_and_apprentices_are_forecast(season_end, card):
    plain = api.predict(card).runners
    claimed = card.copy()
    claimed.loc[0, ["jockey", "carried_weight"]] = f"{card['jockey'][0]} (-2)", card["carried_weight"][0] + 2
    pd.testing.assert_frame_equal(api.predict(claimed).runners, plain)

    card.loc[1, ["horse_id", "horse", "jockey"]] = "NEW_1", "NEVER SEEN", "Jockey Unknown"
    prediction = api.predict(card)
    assert prediction.runners["probability"].between(0, 1, "neither").all()
    assert prediction.runners["probability"][1] != plain["probability"][1]


def test_stakes_stay_within_the_bankroll(season_end, card):
    prediction = api.predict(card, settings={"threshold": -0.9}, bankroll=350)
    assert 0 < prediction.bets["stake"].sum() <= 350
    assert prediction.runners["stake"].sum() == prediction.bets["stake"].sum()


def test_an_old_history_and_unknown_horses_are_warned_of(season_end, keep, card):
    card["date"] = pd.Timestamp("2023-08-13")
    assert api.predict(card, model="market").warnings == []
    (stale,) = api.predict(card.assign(date=pd.Timestamp("2025-01-01")), model="market").warnings
    assert "The stored results end on 2023-06" in stale

    starters = season_end.starters
    keep(replace(season_end, starters=starters.assign(horse_id="X" + starters["horse_id"], horse=np.nan)))
    (strangers,) = api.predict(card, model="market").warnings
    assert strangers.startswith(f"Only 0 of the card's {len(card)} runners")


def test_real_horses_are_never_advised_on_from_the_simulation(season_end, card):
    names = [f"REAL HORSE {row}" for row in card.index]
    with pytest.raises(GayauError, match="Only simulated races are stored"):
        api.predict(card.drop(columns="horse_id").assign(horse=names))


def test_a_race_that_is_not_on_the_card_is_refused(season_end, card):
    with pytest.raises(GayauError, match=r"no race 7\. It has 1, 2\."):
        api.predict(card, races=[7])


def test_watching_survives_a_missing_and_a_half_typed_file(season_end, blank, odds, tmp_path):
    file = tmp_path / "odds.txt"
    results = RaceDay.open(blank, model="market", strategy="top-pick").watch(file)
    assert "odds.txt" in str(next(results))
    for text in ("", "1 1 4.5\n1", "1 1 4.5x"):
        file.write_text(text)
        assert isinstance(next(results), GayauError)
    odds.to_csv(file, sep=" ", header=False, index=False)
    assert len(next(results).bets) == 2


def test_the_report_fits_80_columns_and_keeps_names_as_text(season_end, card, gayau, tmp_path):
    card.loc[:2, "horse"] = "[red]BOLD", "=1+1", "快樂的小馬"
    card.loc[:2, "horse_id"] = "A", "B", "C"
    card.to_csv(tmp_path / "card.csv", index=False)
    report = gayau("predict", "card.csv", "--strategy", "top-pick", "--export", "out.csv").stdout
    for expected in ("SIMULATED", "[red]BOLD", "快樂的小馬", "Why no.", "2 bets, $200 in all"):
        assert expected in report
    assert max(map(cell_len, report.splitlines())) <= 80
    exported = pd.read_csv(tmp_path / "out.csv")
    assert exported.groupby("race_no")["stake"].sum().tolist() == [100, 100]
    assert not exported["horse"].str.startswith("=").any()


def test_json_is_one_object_with_the_runners_and_the_bets(season_end, card, gayau, tmp_path):
    card.to_csv(tmp_path / "card.csv", index=False)
    options = "--model", "market", "--strategy", "top-pick", "--pool", "trio", "--json"
    result = json.loads(gayau("predict", "card.csv", *options).stdout)
    assert len(result["runners"]) == len(card)
    assert [(bet["date"], bet["pool"]) for bet in result["bets"]] == [("2023-09-03", "trio")] * 2
    assert result["staked"] == 200


def test_watch_redraws_on_a_save_and_stops_on_ctrl_c(started, season_end, blank, odds, tmp_path):
    blank.to_csv(tmp_path / "card.csv", index=False)
    odds.to_csv(tmp_path / "ready.csv", index=False)
    (tmp_path / "odds.csv").write_text("1 1 4.5\n1")
    command = "predict card.csv --odds-file odds.csv --watch --model market --strategy top-pick"
    process = started(*command.split())

    def screen():
        return "".join(takewhile(lambda line: not line.startswith("As of"), process.stdout))

    first = screen()
    (tmp_path / "ready.csv").replace(tmp_path / "odds.csv")
    second = screen()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert "row 2" in first
    assert "2 bets" in second


def test_watch_needs_an_odds_file(gayau):
    assert "--odds-file" in gayau("predict", "card.csv", "--watch", status=2).stderr


@pytest.mark.parametrize(
    ("file", "races"),
    [
        ("published/racecards/2026-07-12-ST.json", 11),
        ("published/racecards/2026-07-15-HV.json", 9),
        ("pages/racecard-2026-03-25-HV.html", 1),
    ],
)
def test_real_cards_are_forecast_with_a_warning_of_the_old_history(real_data, hong_kong, keep, file, races):
    recent = {name: frame[frame["date"] >= "2024-02-01"] for name, frame in hong_kong.tables()}
    keep(History.of(Tables.of(**recent)))
    prediction = api.predict(real_data / "hkjc" / file)
    np.testing.assert_allclose(prediction.runners.groupby("race_no")["probability"].sum(), np.ones(races))
    assert "end on 2024-07-14" in prediction.warnings[0]
    assert not prediction.runners["jockey"].str.contains("(", regex=False).any()
    assert prediction.bets.empty
