import math
from datetime import date
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau.data.importing.cells import (
    AmbiguousCell,
    BadCell,
    bets,
    conditions,
    dates,
    legs,
    names,
    numbers,
    results,
)
from gayau.data.rules import load_rules
from gayau.data.tables import POOLS
from gayau.data.text import clean

KINDS = [kind for kind in vars(numbers).values() if isinstance(kind, numbers.Number)]
MODULES = (bets, conditions, names, results)
WORDS = [f for m in MODULES for f in vars(m).values() if getattr(f, "__module__", "") == m.__name__]
WORDS = [f for f in WORDS if f not in (bets.combination, bets.paid_combination, bets.multi_race_pool_named)]
SEVERAL = {name: pool for name, pool in load_rules().multi_race.items() if not pool.parlay_of}
CELLS = st.text() | st.text("0123456789 .,:/-+$()EFMDH²①½٣米")


@pytest.mark.parametrize(
    ("parser", "cells"),
    [
        (numbers.ODDS, {"4.5": 4.5, "4,5": 4.5, "5/2": 3.5, "100/30F": 1 + 10 / 3, "Evens": 2, "１２": 12}),
        (numbers.ODDS, {"---": None, "SCR": None, "0": None}),
        (
            numbers.MARGIN,
            {"2-3/4": 2.75, "3/4": 0.75, "1¼": 1.25, "SH": 0.1, "頸位": 0.3, "+NOSE": 0, "ML": None},
        ),
        (numbers.SECONDS, {"1:09.39": 69.39, "1.22.33": 82.33, "57.45": 57.45, "00:01:09.390000": 69.39}),
        (
            numbers.DIVIDEND,
            {"1,183.50": 1183.5, "1.183,50": 1183.5, "386,757.60/$1.0": 3867576, "退款": None},
        ),
        (numbers.BODY_WEIGHT, {"1,117": 1117, "1.117": 1117, "1 117": 1117}),
        (numbers.CARRIED_WEIGHT, {"133": 133, "133.000": 133, "9-7": 133}),
        (numbers.DISTANCE, {"1200M": 1200, "1,650米": 1650, "6f": 1207, "1m2f": 2012}),
        (numbers.PRIZE, {"HK$ 880,000": 880_000, "880.000": 880_000, "1,170,000": 1_170_000}),
        (numbers.RACE_NO, {"3.0": 3, "R3": 3, "第 3 場": 3, "RACE 3 (264)": 3, "2:30": 1430, "12:55": 1255}),
        (numbers.PROBABILITY, {"0.25": 0.25, "25%": 0.25, "2,5 %": 0.025}),
        (conditions.race_class, {"Class 3 – 1200M – (85-60)": "Class 3", "一级赛": "Group One"}),
        (bets.pool, {"Place.": "place", "独赢": "win", "四连环": "first4"}),
        (results.status, {"PU.": "PU", "3 平头马": "finished"}),
        (results.position, {"3 DH": 3, "3 平頭馬": 3, "1st": 1, "PU": None}),
        (results.status, {"3 DH": "finished", "wv-a": "WV-A", "F": "FE", "-": None}),
        (names.horse_name, {"PAPER KITE(H130)": "PAPER KITE", "KITE (IRE)": "KITE"}),
        (names.brand, {"PAPER KITE (CE055)": "E055", "紙鳶 (A314)": "A314", "PAPER KITE": None}),
        (
            conditions.race_class,
            {"Class 4 - 1200M - (60-40)": "Class 4", "4": "Class 4", "一級賽 - 2000米": "Group One"},
        ),
        (
            conditions.race_class,
            {"第四班（條件限制）": "Class 4 (Restricted)", "Griffin Race": "Griffin Race"},
        ),
        (conditions.described_distance, {"Class 4 - 1200M - (60-40)": 1200, "第四班 - 1650米": 1650}),
        (
            conditions.rating_band,
            {"Class 4 - 1200M - (60-40)": "60-40", "Class 4 - 1200M": None, "95+": "95+"},
        ),
        (conditions.rail, {'草地 - "C+3" 賽道': "C+3", 'Turf, "A" Course': "A", "ALL WEATHER TRACK": None}),
        (conditions.going, {"好地至快地": "GOOD TO FIRM", "Good": "GOOD"}),
        (results.running_positions, {"6 6 7 1": "6 6 7 1", "[6, 6, 1]": "6 6 1", "10-10-1": "10 10 1"}),
    ],
)
def test_racing_notations_are_parsed(parser, cells):
    assert {cell: parser(cell) for cell in cells} == pytest.approx(cells)


@pytest.mark.parametrize(
    "cell",
    ["2018-09-13", "2018/9/13", "13/09/2018", "9/13/2018", "13.09.2018", "20180913", "43356", "13-Sep-18",
     "Thursday, September 13th, 2018", "2018年9月13日", "2018-09-13T19:15:00+08:00"],
)  # fmt: skip
def test_every_common_spelling_gives_the_same_date(cell):
    assert dates.parse_date(cell) == date(2018, 9, 13)


def test_a_date_that_could_be_two_is_never_guessed():
    with pytest.raises(AmbiguousCell, match="04 March 2024 or 03 April 2024"):
        dates.parse_date("03/04/2024")
    assert dates.parse_date("03/04/2024", dates.possible_orders(["03/04/2024", "25/04/2024"])) == date(
        2024, 4, 3
    )


def test_a_comma_that_could_be_either_mark_is_settled_by_its_column():
    with pytest.raises(AmbiguousCell, match=r"could be 12\.5 or 12500"):
        numbers.DIVIDEND("12,500")
    assert numbers.DIVIDEND("12,500", numbers.decimal_mark(["12,500", "35.50"])) == 12_500
    assert numbers.DIVIDEND("12.500", numbers.decimal_mark(["12.500", "35,50"])) == 12_500


def test_only_unordered_combinations_are_sorted():
    assert bets.combination("10,2,7", "trio") == "2-7-10"
    assert bets.combination("10,2,7", "tierce") == "10-2-7"
    assert bets.combination("F,3", "quinella") == "3-F"
    with pytest.raises(BadCell, match="such as 7-3"):
        bets.combination("3-3", "quinella")


@pytest.mark.parametrize(
    ("pool", "stored", "cells"),
    [
        ("double", "7/8", ["7/8", "07 / 08", "7-8", "7,8", "7 x 8", "７／８"]),
        ("double", "8,13/13", ["13,8/13", "8-13/13"]),
        ("double", "8/F", ["8/F", "8/Any combination", "8/任何組合"]),
        (
            "double_trio",
            "1-4-7/1-8-10",
            ["7,4,1/10,1,8", "1-4-7 | 1-8-10", "(1 4 7)/(1 8 10)", "1,4>7/1,8,10"],
        ),
        ("double_trio", "1,4,13,14/1-2>5,10", ["14,13,1,4/2,1>10,5", "1,4,13,14/1-2>5,10"]),
    ],
)
def test_a_combination_over_several_races_has_one_stored_form(pool, stored, cells):
    assert {legs.paid_combination(cell, SEVERAL[pool]) for cell in cells} == {stored}


@pytest.mark.parametrize("cell", ["1,2,3", "1,2/4,5,6", "1,1,2/4,5,6", "1,2,3>4/4,5,6", "1,2,3/4,5,6/F"])
def test_a_combination_with_the_wrong_legs_or_picks_is_refused(cell):
    with pytest.raises(BadCell, match="of 2 legs, such as 1-2-3/2-3-4"):
        legs.paid_combination(cell, SEVERAL["double_trio"])


@pytest.mark.parametrize(
    ("pool", "stored", "cells"),
    [
        (
            "double",
            "4/5",
            ["4/5", "4-5", "R4, R5", "Races 4 & 5", "4 5", "第4場,第5場", "ST 4/ST 5", "[4, 5]"],
        ),
        ("treble", "4/5/6", ["4-6", "R4 to R6", "4-5-6", "4, 5 and 6", "4R 5R 6R"]),
        ("double", "WINDSOR 4/AYR 4", ["Windsor 4/Ayr 4", "Windsor R4, Ayr R4"]),
        ("double", "ST 10/HV 2", ["沙田10R/跑馬地2R", "Sha Tin 10 - Happy Valley 2"]),
    ],
)
def test_legs_are_read_as_people_write_them(pool, stored, cells):
    assert {legs.races(cell, SEVERAL[pool], "hong-kong") for cell in cells} == {stored}


@pytest.mark.parametrize("cell", ["5/4", "4", "4/5/6", "04-May", "4/five"])
def test_legs_that_are_not_the_pools_races_in_order_are_refused(cell):
    with pytest.raises(BadCell, match="is not 2 races in their order"):
        legs.races(cell, SEVERAL["double"])


@pytest.mark.slow
@given(CELLS)
def test_any_text_gives_a_value_in_range_or_a_named_error(text):
    cell = clean(text) or "-"
    for parser in [
        *KINDS,
        *WORDS,
        dates.parse_date,
        *(lambda c, p=pool: bets.combination(c, p) for pool in POOLS),
        *(partial(f, pool=pool) for f in (legs.paid_combination, legs.races) for pool in SEVERAL.values()),
    ]:
        try:
            value = parser(cell)
        except BadCell as error:
            value = str(error)
            assert value.startswith(("is not", "could be"))
        if parser in KINDS and isinstance(value, float):
            assert math.isfinite(value)
            assert parser.low <= value <= parser.high


@given(CELLS)
def test_cleaning_text_twice_changes_nothing(text):
    assert clean(clean(text) or "") == clean(text)


@given(st.dates(date(1970, 1, 1), date(2060, 1, 1)), st.sampled_from(["%d/%m/%Y", "%d.%m.%y", "%d %b %Y"]))
def test_a_date_written_day_first_is_read_back(day, form):
    assert dates.parse_date(day.strftime(form), ["dmy"]) == day


@given(st.integers(1000, 10**9))
def test_a_dividend_is_read_back_under_either_decimal_mark(cents):
    english = f"{cents / 100:,.2f}"
    assert numbers.DIVIDEND(english) == numbers.DIVIDEND(english.translate({44: 46, 46: 44})) == cents / 100
