"""The text of a ticket over several races."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau.backtest.multi_race.selection import MultiSelection
from gayau.data.rules import load_rules
from tests.backtest.multi_race.meetings import LEGS, POOLS
from tests.errors import refused

FORMULAS = {
    "2x1": [2], "2x3": [1, 2],
    "3x1": [3], "3x3": [2], "3x4": [2, 3], "3x6": [1, 2], "3x7": [1, 2, 3],
    "4x1": [4], "4x4": [3], "4x5": [3, 4], "4x6": [2], "4x10": [1, 2], "4x11": [2, 3, 4], "4x14": [1, 2, 3],
    "4x15": [1, 2, 3, 4],
    "5x1": [5], "5x5": [4], "5x6": [4, 5], "5x10": [2], "5x15": [1, 2], "5x16": [3, 4, 5], "5x20": [2, 3],
    "5x25": [1, 2, 3], "5x26": [2, 3, 4, 5], "5x30": [1, 2, 3, 4], "5x31": [1, 2, 3, 4, 5],
    "6x1": [6], "6x6": [5], "6x7": [5, 6], "6x15": [2], "6x20": [3], "6x21": [1, 2], "6x22": [4, 5, 6],
    "6x35": [2, 3], "6x41": [1, 2, 3], "6x42": [3, 4, 5, 6], "6x50": [2, 3, 4], "6x56": [1, 2, 3, 4],
    "6x57": [2, 3, 4, 5, 6], "6x62": [1, 2, 3, 4, 5], "6x63": [1, 2, 3, 4, 5, 6],
}  # fmt: skip
"""The numbers of legs in the parlays of each All Up formula."""


def read(pool, text, fields=()):
    return MultiSelection.read(pool, load_rules().multi_race[pool], text, fields)


@pytest.mark.parametrize(
    ("pool", "typed", "text", "count"),
    [
        ("double", "7/8", "7/8", 1),
        ("double", " 7 / 8, 3 ", "7/3,8", 2),
        ("double", "７／３，８", "7/3,8", 2),
        ("treble", "1+2/3/4 5", "1,2/3/4,5", 4),
        ("double_trio", "7-4-1/10,8,1", "1-4-7/1-8-10", 1),
        ("double_trio", "1,2,3,4/1-2>5,10", "box 1, 2, 3, 4/bankers 1-2 with 5, 10", 8),
        ("triple_trio", "Banker 9 with 1,2,3/1-2-3/BOX 1 2 3 4 5", None, 30),
        ("six_up", "1,2/1,2/1,2/1,2/1,2/1,2,3", None, 96),
        ("all_up", "win 7/win 3", "7/3", 1),
        ("all_up", "2x1 7/3", "7/3", 1),
        ("all_up", "place 7/3", "place 7/place 3", 1),
        ("all_up", "7/QPL 2-1", "win 7/quinella_place 1-2", 1),
        ("all_up", "(3X4) 1,2/3/4", "3x4 1,2/3/4", 7),
        ("all_up", "1/2/3 3×7", "3x7 1/2/3", 7),
        ("all_up", "forecast 2-1/quinella place box 1,2,3", "forecast 2-1/quinella_place box 1, 2, 3", 3),
    ],
)
def test_a_ticket_is_read_as_people_write_it(pool, typed, text, count):
    selection = read(pool, typed)
    assert (selection.count, str(selection)) == (count, text or str(selection))
    assert read(pool, str(selection)) == selection


def test_f_is_the_rest_of_its_own_legs_field():
    fields = [(1, 2, 3, 4), (1, 2, 4, 5, 6)]
    assert str(read("double", "F/field", fields)) == "1,2,3,4/1,2,4,5,6"
    assert str(read("double_trio", "F/1-2>F", fields)) == "box 1, 2, 3, 4/bankers 1-2 with 4, 5, 6"
    assert str(read("all_up", "place F/quinella banker 4 with F", fields)).endswith("4 with 1, 2, 5, 6")


@pytest.mark.parametrize(("formula", "sizes"), FORMULAS.items())
def test_a_formula_holds_every_parlay_of_its_sizes(formula, sizes):
    legs, count = map(int, formula.split("x"))
    selection = read("all_up", f"{formula} " + "/".join("7" * legs))
    assert (sorted(set(map(len, selection.parlays))), len(set(selection.parlays))) == (sizes, count)


@pytest.mark.parametrize(
    ("pool", "text", "facts"),
    [
        ("double", "", ["2 legs"]),
        ("double", "7", ["2 legs"]),
        ("double", "7/8/9", ["2 legs"]),
        ("double", "7/", ["leg 2"]),
        ("double", "seven/8", ["leg 1"]),
        ("double", "7,7/8", ["leg 1"]),
        ("double", "2x3 7/8", ["leg 1"]),
        ("double", "place 7/8", ["leg 1"]),
        ("double", "7/F", ["leg 2", "numbers"]),
        ("double_trio", "1-2/1-2-3", ["leg 1"]),
        ("triple_trio", "1-2-3/1-2-3/1-1-2", ["leg 3"]),
        ("all_up", "7", ["2 to 6 legs"]),
        ("all_up", "1/1/1/1/1/1/1", ["2 to 6 legs"]),
        ("all_up", "3x5 1/1/1", ["3x5", "3x4", "3x7"]),
        ("all_up", "3x4 1/1", ["2 legs", "2x3"]),
        ("all_up", "1/tierce 1-2-3", ["tierce", "quinella_place"]),
        ("all_up", "1/quinella 1", ["leg 2"]),
    ],
)
def test_a_bad_ticket_is_refused_with_its_fault(pool, text, facts):
    with refused("invalid_bet", *facts):
        read(pool, text)


def test_a_whole_triple_trio_is_refused_without_being_listed():
    with refused("too_large", "48,228,544"):
        read("triple_trio", "F/F/F", [tuple(range(1, 15))] * 3)


@st.composite
def legs(draw, picks):
    """A leg's text, and the number of its combinations."""
    numbers = draw(st.lists(st.integers(1, 14), min_size=picks, max_size=picks + 3, unique=True))
    count = draw(st.integers(0, picks - 1))
    bankers, others = (",".join(map(str, each)) for each in (numbers[:count], numbers[count:]))
    return f"{bankers}>{others}" if count else others, math.comb(len(numbers) - count, picks - count)


@settings(max_examples=25)
@given(st.sampled_from(POOLS), st.data())
def test_any_ticket_survives_being_written_and_read(pool, data):
    texts, counts = zip(
        *(data.draw(legs(3 if "trio" in pool else 1)) for _ in range(LEGS[pool])), strict=True
    )
    selection = read(pool, "/".join(texts))
    assert (read(pool, str(selection)), selection.count) == (selection, math.prod(counts))


@settings(max_examples=25)
@given(st.sampled_from(list(FORMULAS)), st.data())
def test_any_all_up_survives_being_written_and_read(formula, data):
    pools = st.sampled_from([("win", 1), ("place", 1), ("quinella", 2), ("quinella_place", 2)])
    chosen = [data.draw(pools) for _ in range(min(int(formula[0]), 3))]
    texts = [f"{pool} {data.draw(legs(picks))[0]}" for pool, picks in chosen]
    selection = read("all_up", f"{formula} " + "/".join([*texts, *["trio 1-2-3"] * 3][: int(formula[0])]))
    assert read("all_up", str(selection)) == selection
