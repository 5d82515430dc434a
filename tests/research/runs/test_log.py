import json
import shlex
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from typer.testing import CliRunner

from gayau import api
from gayau.api import Bet, Strategy
from gayau.cli.main import app
from gayau.data.checks.scramble import ending_at
from tests.errors import refused

pytestmark = pytest.mark.slow


class Numbered(Strategy):
    def __init__(self, number):
        self.number = number

    def on_race(self, race, bankroll):
        yield Bet.win(race.numbers[self.number % len(race.numbers)], stake=self.stake)


@pytest.fixture(autouse=True)
def races(keep, simulated):
    keep(simulated)


def run(strategy="top-pick", **choices):
    return api.backtest(strategy, **{"model": "market", "odds": "final"} | choices)


def change_log(home, statement):
    with closing(sqlite3.connect(home / "runs.sqlite")) as db, db:
        db.execute(statement)


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_a_run_is_logged_with_a_command_that_repeats_it_and_is_shown_again(keep, simulated):
    result = run(pools=["win", "place"], stake=20, start=simulated.days[100].item())
    [row] = api.runs().to_dict("records")
    assert (row["id"], row["profit"], row["races"]) == (1, result.summary.totals.profit, len(result.races))
    again = json.loads(command(*shlex.split(row["command"])[1:], "--json"))
    assert (again["run_id"], again["profit"]) == (2, row["profit"])

    keep(ending_at(simulated, 50))
    shown = json.loads(command("runs", 2, "--json"))
    assert {name: shown[name] for name in again} == again
    assert simulated.rules.money(row["profit"], signed=True) in command("runs", 1)
    assert "top-pick" in command("runs")
    with refused("not_found", "run 3", "is 2"):
        api.logged_run(3)


def test_only_new_bets_on_the_same_races_are_a_new_try(keep, simulated):
    early, late = {"end": simulated.days[400].item()}, {"start": simulated.days[500].item()}
    assert [run(Numbered(number), **early).tried.variants for number in (0, 1, 2, 1)] == [1, 2, 3, 3]
    assert run(Numbered(1), stake=500, **early).tried.variants == 3
    assert run(**late).tried.variants == 1
    keep(ending_at(simulated, 850))
    assert run(**late).tried.variants == 1
    assert run().tried.variants == 5


def test_an_import_neither_wipes_the_tries_nor_adds_to_them(keep, simulated):
    keep(ending_at(simulated, 800))
    assert [run(Numbered(number)).tried.variants for number in range(4)] == [1, 2, 3, 4]
    keep(simulated)
    assert [run(Numbered(number)).tried.variants for number in (3, 0, 4, 1)] == [4, 4, 5, 5]


def test_variants_that_differ_only_in_a_global_survive_an_import(keep, simulated):
    class Global(Strategy):
        def on_race(self, race, bankroll):
            yield Bet.win(race.numbers[slot], stake=self.stake)

    keep(ending_at(simulated, 800))
    for slot in range(4):
        assert run(Global).tried.variants == slot + 1
    keep(simulated)
    assert run(Global).tried.variants == 4
    slot = -1
    assert run(Global).tried.variants == 5


def test_scaling_the_money_is_no_new_try():
    scaled = [{}, {"stake": 50_000}, {"settings": {"stake": 20_000}}, {"bankroll": 2_000}]
    assert [run(**each).tried.variants for each in scaled] == [1, 1, 1, 1]
    api.sweep("top-pick", {"stake": [10, 30_000, 90_000]}, model="market", odds="final", jobs=1)
    assert run().tried.variants == 2


def test_a_sweeps_cells_count_once_across_imports(keep, simulated):
    for history in (ending_at(simulated, 800), simulated):
        keep(history)
        api.sweep("top-pick", {"pool": ["win", "place"]}, model="market", odds="final", jobs=1)
    assert run().tried.variants == 3


def test_runs_without_a_variant_as_0_2_0_logged_them_still_count(keep, home, simulated):
    keep(ending_at(simulated, 800))
    for number, stake in [(0, 100), (1, 100), (2, 100), (2, 50_000)]:
        run(Numbered(number), stake=stake)
    change_log(home, "UPDATE runs SET entry = json_remove(entry, '$.variants')")
    keep(simulated)
    assert run(pools="place").tried.variants == 4
    assert run(Numbered(2)).tried.variants == 4


def test_a_sweeps_cells_count_against_other_runs_but_not_against_its_own_walk():
    def sweep():
        return api.sweep("top-pick", {"pool": ["win", "place"]}, model="market", odds="final", jobs=1)

    assert [sweep().tried.variants for _ in range(2)] == [1, 1]
    assert run().tried.variants == 3
    assert run(Numbered(0)).tried.variants == 4
    assert "--grid pool=win,place" in api.runs()["command"][0]
    assert "Verdict" in command("runs", 1)


def test_a_profit_that_many_tries_could_find_is_said_to_be_unproven(simulated):
    winners = simulated.with_race_keys(simulated.starters[simulated.starters["position"] == 1])
    known = {(row.date.date(), row.race_no): row.number for row in winners.itertuples()}

    class Tipped(Numbered):
        def on_race(self, race, bankroll):
            favourite = race.numbers[race.market.argmax()]
            loses = known.get((race.date, race.race_no)) != favourite
            if not (
                loses and np.random.default_rng([race.date.toordinal(), race.race_no]).random() < self.number
            ):
                yield Bet.win(favourite, stake=100)

    alone = next(
        each for each in (run(Tipped(n / 50)) for n in range(10, 40)) if each.summary.verdict.word == "profit"
    )
    assert alone.tried.variants > 3
    assert alone.tried.verdict == "unproven"
    assert alone.tried.roi_low < alone.summary.verdict.roi_low
    assert f"one of {alone.tried.variants} variants" in alone.summary.verdict.sentence
    assert "the profit stands" in run(Tipped(0.65)).tried.sentence


def test_writers_at_once_lose_no_run():
    with ThreadPoolExecutor(4) as pool:
        numbers = sorted(result.run_id for result in pool.map(lambda n: run(Numbered(n)), range(8)))
    assert api.runs()["id"].tolist() == numbers == list(range(1, 9))
    assert api.compare(1, 8).races > 800


def test_a_damaged_row_spoils_no_other_run(home):
    for number in range(3):
        run(Numbered(number))
    change_log(home, "UPDATE runs SET entry = '{' WHERE id = 1")
    change_log(home, "UPDATE runs SET money = substr(money, 1, 99) WHERE id = 2")
    assert api.runs()["id"].tolist() == [2, 3]
    with refused("damaged", "run 2"):
        api.compare(2, 3)


def test_a_log_that_cannot_be_used_costs_only_the_number(home, capsys):
    (home / "runs.sqlite").write_text("This is no database, though it is long enough to have a header.")
    assert run().run_id is None
    assert "runs.sqlite" in capsys.readouterr().err
    assert api.runs().empty
