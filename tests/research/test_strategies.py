import pytest

from gayau.research.strategies import load_strategy, settings_of, strategy_name
from gayau.strategies.ev import ExpectedValue
from tests.backtest.racing import meeting, run, stakes, tote
from tests.errors import refused

IDEA = """\
from collections.abc import Iterable
from dataclasses import dataclass
from gayau.api import Bet, RaceCard, Strategy

@dataclass
class ShortPrices(Strategy):
    longest: float = 3.0  # --set longest=2.5

    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet]:
        for number in race.numbers[race.odds <= self.longest]:
            yield Bet.win(number, stake=100)
"""


@pytest.fixture
def idea(tmp_path):
    def idea(text=IDEA):
        (tmp_path / "idea.py").write_text(text)
        return tmp_path / "idea.py"

    return idea


@pytest.mark.parametrize("given", ["ev", " EV ", ExpectedValue, ExpectedValue(threshold=9)])
def test_a_name_a_class_and_an_object_all_take_settings(given):
    strategy = load_strategy(given, {"threshold": "0.2", "max-odds": 30})
    assert strategy == ExpectedValue(threshold=0.2, max_odds=30)
    assert strategy_name(strategy) == "ev"


def test_a_file_gives_its_strategy_with_its_fields_set(idea):
    strategy = load_strategy(idea(), {"longest": "4"})
    assert (strategy_name(strategy), settings_of(strategy)) == ("ShortPrices", {"longest": 4})
    assert stakes(run(tote(meeting()), strategy).ledger) == {"1": 100, "2": 100}


def test_a_file_may_build_on_its_own_base_class_and_name_one_of_several(idea):
    more = IDEA + "class One(ShortPrices): pass\n"
    assert strategy_name(load_strategy(idea(more))) == "One"
    file = idea(more + "class Two(ShortPrices): pass\n")
    assert strategy_name(load_strategy(f"{file}:Two")) == "Two"
    with refused("ambiguous", "One, Two"):
        load_strategy(file)


@pytest.mark.parametrize(
    ("right", "wrong", "fact"),
    [
        ("race.odds", "race.position", "line 10, in 2022-01-01 race 1: AttributeError"),
        ("stake=100", "stake=1 / 0", "line 11, in 2022-01-01 race 1: ZeroDivisionError"),
        ("longest: float = 3.0", "longest: float", "'longest'"),
        ("stake=100", "stake=__import__('sys').exit()", "line 11, in 2022-01-01 race 1: SystemExit"),
        ("def on_race", "def on_card", "on_race"),
        ("(Strategy)", "", "idea.py"),
    ],
)
def test_a_mistake_in_the_file_is_shown_with_its_line_and_race(idea, right, wrong, fact):
    with refused("user_code", fact):
        run(tote(meeting()), load_strategy(idea(IDEA.replace(right, wrong))))


def test_an_invalid_bet_in_the_file_is_shown_with_its_line_and_race(idea):
    with refused("invalid_bet", "line 11, in 2022-01-01 race 1", "runner 21"):
        run(tote(meeting()), load_strategy(idea(IDEA.replace("win(number,", "win(number + 20,"))))


@pytest.mark.parametrize(("right", "wrong"), [("@dataclass", ""), (": float = 3.0", " = 3.0")])
def test_settings_need_a_dataclass_with_typed_fields(idea, right, wrong):
    with refused("user_code", "@dataclass"):
        load_strategy(idea(IDEA.replace(right, wrong)), {"longest": 2})


@pytest.mark.parametrize("memory", ["self.seen", "Counting.seen", "SEEN"])
def test_no_run_of_a_file_remembers_the_one_before(idea, memory):
    file = idea(
        "from gayau.api import Bet, Strategy\n"
        "SEEN = []\n"
        "class Counting(Strategy):\n"
        "    seen = []\n"
        "    def on_race(self, race, bankroll):\n"
        f"        {memory}.append(race)\n"
        f"        return Bet.win(2, 10 * len({memory}))\n"
    )
    strategy, prepared = load_strategy(file), tote(meeting(races=2))
    for _ in range(3):
        assert run(prepared, strategy).ledger["stake"].tolist() == [10, 20]


def test_a_mistyped_name_suggests_the_right_one():
    with refused("unknown_name", "'kelly'"):
        load_strategy("kely")
