import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from gayau.cli.reports.figures import Money
from gayau.cli.reports.sketch import Sketch


def drawn(dollars, gaps=1, width=80, encoding="utf-8"):
    days = np.datetime64("2020-01-01") + np.resize(gaps, len(dollars)).cumsum()
    file = io.TextIOWrapper(io.BytesIO(), encoding)
    Console(file=file, width=width).print(Sketch("bankroll", days, np.array(dollars, float), Money("$")))
    return file.buffer.getvalue().decode(encoding).splitlines()


def inked(line):
    return [at for at, character in enumerate(line) if "⠁" <= character <= "⣿"]


def test_a_rise_runs_from_bottom_left_to_top_right():
    *lines, dates = drawn(np.arange(1000, 2001))
    assert lines[0].startswith("$2,000 │")
    assert lines[-1].startswith("$1,000 │")
    starts = [inked(line)[0] for line in lines]
    assert starts == sorted(starts, reverse=True)
    assert (starts[-1], inked(lines[0])[-1]) == (len("$1,000 │"), 79)
    assert dates.split() == ["2020-01-02", "bankroll", "2022-09-28"]


def test_a_fall_that_lasts_one_day_in_thousands_is_drawn():
    dollars = np.zeros(5000)
    dollars[2500] = -900
    lowest = drawn(dollars)[-2]
    assert lowest.startswith("-$900")
    assert len(inked(lowest)) == 1


def test_a_terminal_without_unicode_gets_stars():
    assert all("*" in line for line in drawn([0, 50, -20], encoding="ascii")[:-1])


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=2, max_size=200),
    st.lists(st.integers(0, 400), min_size=1, max_size=5),
    st.integers(50, 120),
)
def test_any_path_is_an_unbroken_line_as_wide_as_the_terminal(dollars, gaps, width):
    lines = drawn(dollars, gaps, width)
    assert max(map(len, lines)) == width
    assert {at for line in lines for at in inked(line)} == set(range(lines[0].index("│") + 1, width))
