"""Stores of a circuit that is not Hong Kong, and odds under the rules of another market."""

import json

import pandas as pd
import pytest

from gayau import api
from gayau.data.store import Store
from tests.data import invented
from tests.data.invented import import_frames
from tests.errors import refused

TOTE = invented.meetings(days=20).assign(venue="Bro Park")
FAIR = TOTE.assign(win_odds=(TOTE["win_odds"] / 0.81).round(2))
SWEDEN = 'title = "Sweden"\ncurrency = "kr"'
LAY = '[pools.lay]\nshares = "win"'


@pytest.fixture
def rules_file(tmp_path):
    def write(text):
        (tmp_path / "rules.toml").write_text(text)
        return tmp_path / "rules.toml"

    return write


def favourites(**choices):
    return api.backtest("top-pick", model="market", **choices)


def test_a_users_circuit_pays_no_rebate(tmp_path, rules_file):
    import_frames(tmp_path, TOTE, rules=rules_file(SWEDEN))
    ledger = favourites(stake=20_000, bankroll=1e7, rebate=True).ledger
    assert (len(ledger), ledger["rebate"].sum()) == (40, 0)


def test_a_titled_file_in_an_older_store_no_longer_inherits(tmp_path):
    import_frames(tmp_path, TOTE)
    path = Store.home().folder / "store.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"circuit": "hong-kong", "rules": SWEDEN}))
    rules = Store.home().rules()
    assert (rules.title, rules.live_odds, len(favourites().ledger)) == ("Sweden", False, 40)


@pytest.mark.slow
def test_a_file_that_amends_a_users_circuit_keeps_that_circuit(tmp_path, rules_file):
    import_frames(tmp_path, TOTE, rules=rules_file(SWEDEN))
    api.import_data(rules=rules_file("unit = 5"))
    rules = Store.home().rules()
    assert (rules.title, rules.currency, rules.unit) == ("Sweden", "kr", 5)


@pytest.mark.slow
@pytest.mark.parametrize("text", [SWEDEN, 'based_on = "japan"'])
@pytest.mark.parametrize(
    ("command", "kind", "fact"),
    [
        (lambda: api.predict("2026-03-25", model="market"), "no_data", "race cards"),
        (lambda: next(api.predict_live("2026-03-25", model="market")), "no_data", "--odds-file"),
        (lambda: api.record("2026-03-25"), "no_data", "--odds-file"),
        (lambda: api.fetch("2024-03-25"), "no_data", "results"),
        (lambda: api.import_data("hong-kong"), "inconsistent_data", "--store"),
    ],
    ids=["predict", "live", "record", "fetch", "import"],
)
def test_only_a_hong_kong_store_asks_the_club(tmp_path, rules_file, monkeypatch, text, command, kind, fact):
    import_frames(tmp_path, TOTE, rules=rules_file(text))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("It went to the network."))
    with refused(kind, fact):
        command()


def test_the_exchange_charges_8_percent(tmp_path):
    import_frames(tmp_path, FAIR, rules="exchange")
    won = favourites().ledger.query("payout > 0")
    assert won["commission"].sum() == pytest.approx(0.08 * (won["payout"] + won["commission"] - 100).sum())


@pytest.mark.slow
@pytest.mark.parametrize("text", ['based_on = "exchange"', LAY, f"{SWEDEN}\n{LAY}"])
def test_a_totes_odds_are_not_stored_under_rules_with_a_lay_pool(tmp_path, rules_file, text):
    with refused("inconsistent_data", "1.23", "lay pool"):
        import_frames(tmp_path, TOTE, rules=rules_file(text))
    import_frames(tmp_path, TOTE)
    with refused("inconsistent_data", "lay pool"):
        api.import_data(rules=rules_file(text))


def test_a_totes_races_among_an_exchanges_are_left_out(tmp_path):
    others = invented.meetings(days=20, seed=1, races=1).assign(venue="Solvalla")
    others[["horse", "horse_id"]] += "X"
    imported = import_frames(tmp_path, pd.concat([FAIR, others]), rules="exchange")
    assert [(finding.kind, finding.races) for finding in imported.check.findings] == [("overround", 20)]
    assert set(favourites().ledger["venue"]) == set(api.tables().races["venue"][:1])


@pytest.mark.parametrize("text", ['based_on = "exchange"', LAY])
def test_a_run_cannot_lay_a_totes_odds(tmp_path, rules_file, text):
    import_frames(tmp_path, TOTE)
    card = TOTE[:8].drop(columns="position").assign(date="2022-06-01")
    with refused("inconsistent_data", "lay pool"):
        favourites(rules=rules_file(text), pools="lay")
    with refused("inconsistent_data", "lay pool"):
        api.predict(card, model="market", rules=rules_file(text), pools="lay")


@pytest.mark.slow
def test_a_totes_board_on_an_exchanges_card_gets_no_tickets(tmp_path):
    import_frames(tmp_path, FAIR, rules="exchange")
    card = TOTE[:8].drop(columns="position").assign(date="2022-06-01")
    assert api.predict(card, strategy="top-pick", model="market", pools="lay").tickets.empty


@pytest.mark.slow
def test_an_exchanges_odds_earn_no_totes_rebates(tmp_path):
    import_frames(tmp_path, FAIR, rules="exchange")
    with refused("inconsistent_data", "1.00", "1.21"):
        favourites(rules="hong-kong", rebate=True)


@pytest.mark.parametrize("paid_out", [0.6, 0.97])
def test_a_run_may_ask_what_another_takeout_would_do(tmp_path, rules_file, paid_out):
    import_frames(tmp_path, TOTE)
    assert len(favourites(rules=rules_file(f"[pools.win]\npaid_out = {paid_out}")).ledger) == 40
