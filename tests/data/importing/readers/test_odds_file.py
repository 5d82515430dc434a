import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau.data.importing.readers.odds_file import read_odds
from gayau.support.errors import GayauError
from tests.errors import refused

CARD = pd.DataFrame(
    [
        {
            "date": pd.Timestamp("2026-07-15"),
            "race_no": race,
            "venue": "HV",
            "number": n,
            "horse": f"KITE {name}",
        }
        for race, names in ((1, "ABCDEF"), (2, "GHIJKL"))
        for n, name in enumerate(names, 1)
    ]
)
TWO_VENUES = pd.concat([CARD, CARD.assign(venue="ST", horse="PAPER " + CARD["horse"])], ignore_index=True)
PAGE = "No.\tColour\tHorse Name\tDraw\tWt.\tJockey\tTrainer\tWin\tPlace\tWin & Place\n"


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    file = tmp_path_factory.mktemp("odds") / "odds.txt"

    def typed(text, card=CARD, chosen=None, encoding="utf-8"):
        file.write_text(text, encoding=encoding)
        given = read_odds(file, card, chosen and card.query(chosen))
        prices = {(row.race_no, row.pool, row.combination): row.odds for row in given.boards.itertuples()}
        return prices, card["horse"][given.scratched].tolist()

    return typed


@pytest.mark.parametrize(
    "text",
    [
        "race,number,odds\n1,1,3.5\n1,2,SCR\n",
        "1 1 5/2\n\n1  2 scr",
        "1, 1, 3.5\n1, 2, SCR\n1, 3,",
        "1，1，３.５\n1，2，退出",
        "Race No Odds\nR1 1 3,5\nR1 2 WV\n",
        "Odds;Horse;Race;No.\n3,5;KITE A;1;1\n退出;KITE B;1;2\n",
        "race,horse,odds\n1,1,3.5\n1,2,SCR\n",
        "Tonight\nRace 1 - 1200M, 19:10\nLast update 19:02\n1 3.5\n2 SCR\n",
        "第1場\n1\t3.5\n2\t退出",
        "Kite A 5/2\nKite B NR",
        "horse,win\nKITE A,3.5\nKITE B,SCR",
        "date,race,number,odds\n2026-07-12,1,1,9\n2026-07-15,1,1,3.5\n2026-07-15,1,2,SCR",
    ],
)
def test_odds_price_and_scratch_their_runners_however_they_are_typed(typed, text):
    assert typed(text) == ({(1, "win", "1"): 3.5}, ["KITE B"])


@pytest.mark.parametrize(
    ("cells", "odds"),
    [(["+250", "-200"], [3.5, 1.5]), (["250", "-200"], [3.5, 1.5]), (["250", "200"], [250, 200])],
)
def test_a_column_with_signs_holds_american_odds_as_it_does_in_an_import(typed, cells, odds):
    prices, _ = typed("race,number,odds\n1,1,{}\n1,2,{}\n".format(*cells))
    assert list(prices.values()) == odds


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("head", ["", PAGE, "Race 2\n", f"Race 2\nWin Pool: $1,234,567\n{PAGE}"])
def test_rows_pasted_from_the_clubs_page_give_win_and_place_odds(typed, head, encoding):
    rows = "1\t\tKITE G\t5\t135\tJockey A (-2)\tTrainer A\t12\t3.1\t\n2\t\tKITE H\t\t\t\t\tSCR\tSCR\t\n"
    prices = {(2, "win", "1"): 12, (2, "place", "1"): 3.1}
    assert typed(head + rows, encoding=encoding) == (prices, ["KITE H"])


@pytest.mark.parametrize(
    "text",
    [
        "2 qin 3-1 15\n2 tierce 3 1 2 480",
        "2,Quinella,1,3,15\n2,TCE,3>1>2,480",
        "Race 2 Quinella\n1,3 15\nTrifecta\n3-1-2 480",
        'race,pool,combination,odds\n2,QIN,"01,03",15\n2,TCE,3/1/2,480\n2,QIN,1-2,SCR',
    ],
)
def test_any_pool_may_be_priced(typed, text):
    assert typed(text) == ({(2, "quinella", "1-3"): 15, (2, "tierce", "3-1-2"): 480}, [])


def test_a_grid_of_pairs_is_read_by_its_numbers(typed):
    prices, _ = typed("R1 QPL\n\t2\t3\t4\t5\t6\n1\t7\t8\t9\t10\t11\n2\t\t4.5\tSCR\t6\t30\n5\t\t\t\t\t99")
    pairs = {combination: odds for (_, _, combination), odds in prices.items()}
    assert (len(pairs), pairs["1-2"], pairs["2-3"], pairs["2-6"], pairs["5-6"]) == (9, 7, 4.5, 30, 99)


def test_the_race_and_venue_may_be_left_to_the_choice(typed):
    assert typed("1 4\n2 12", chosen="race_no == 2")[0] == {(2, "win", "1"): 4, (2, "win", "2"): 12}
    assert typed("1 1 SCR", TWO_VENUES, "venue == 'ST'")[1] == ["PAPER KITE A"]
    assert typed("Sha Tin Race 1\n1 SCR\nHV R1 2 SCR", TWO_VENUES)[1] == ["KITE B", "PAPER KITE A"]
    with refused("ambiguous", "row 1", "--venue"):
        typed("1 1 4", TWO_VENUES)


@pytest.mark.parametrize(
    ("text", "kind", "fact"),
    [
        ("", "no_data", "odds.txt"),
        ("race,number,odds\n", "no_data", "odds.txt"),
        ("1 1\n1 2", "no_data", "odds.txt"),
        ("1 2 4\none 1 4.5", "invalid_cell", "row 2: 'one 1 4.5'"),
        ("1 1 4\n1 15 4", "inconsistent_data", "row 2"),
        ("1 1 4\n3 1 4", "inconsistent_data", "row 2"),
        ("Race 1\n1 KITE G 4", "inconsistent_data", "row 2"),
        ("1 1 4\n\n1 1 5", "inconsistent_data", "row 3"),
        ("1 1 0.4", "invalid_cell", "row 1, column 'odds': '0.4'"),
        ("1 1 4\n1 two 4", "invalid_cell", "row 2: '1 two 4'"),
        ("1 1 4\n1", "invalid_cell", "row 2: '1'"),
        ("race,number,odds\n1,1,4.5\n1,2,+250", "invalid_cell", "row 3, column 'odds': '+250'"),
        ("1 1 +250", "invalid_cell", "row 1: '1 1 +250'"),
        ("1 1 4.5x", "invalid_cell", "row 1: '1 1 4.5x'"),
        ("R1 QIN\n2 3 4 5 6\n1 7 8", "invalid_cell", "row 3: '1 7 8'"),
        ("date,race,number,odds\n2026-07-12,1,1,9", "inconsistent_data", "'2026-07-12'"),
        ("race,odds\n1,4", "missing_column", "number"),
    ],
)
def test_a_mistake_is_named_by_its_row(typed, text, kind, fact):
    with refused(kind, fact):
        typed(text)


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "1",
                    "2",
                    "3",
                    "4.5",
                    "SCR",
                    "R1",
                    "Race",
                    "QIN",
                    "Place",
                    "KITE",
                    "A",
                    "-",
                    ",",
                    "19:10",
                    "²",
                ],
                "\n",
                "\t",
            ]
        )
    )
)
def test_any_lines_give_the_cards_own_runners_or_a_message(typed, words):
    try:
        prices, _ = typed(" ".join(words))
    except GayauError:
        return
    assert all(race in (1, 2) and odds >= 1 for (race, _, _), odds in prices.items())
