from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pytest

from gayau import api
from gayau.api.details import scaled_favourite
from gayau.cli.reports.figures import Money

money = Money("$")


def favourite(**options):
    return api.backtest("top-pick", model="market", **options)


def column(tab, heading):
    at = tab.locator("#ledger th").all_text_contents().index(heading)
    return tab.locator(f"#ledger td:nth-child({at + 1})").all_text_contents()


def sort(tab, heading):
    tab.click(f"#ledger button:text-is('{heading}')")


def test_the_page_leads_with_the_verdict_and_ends_with_how_to_reproduce_it(simulated, keep, opened):
    keep(simulated)
    result = favourite(bankroll=50_000)
    tab = opened(result, command="gayau backtest --strategy top-pick")
    assert "SIMULATED" in tab.inner_text("h1")
    assert result.summary.verdict.sentence in tab.inner_text("h1 + .verdict")
    assert tab.locator("h2").all_text_contents() == [
        *("Bankroll and drawdown", "Figures", "By season", "By odds", "Pools", "Calibration", "Ledger"),
        "To reproduce this",
    ]
    ends = dict(
        tab.evaluate("document.querySelector('.chart').calcdata.map(c => [c[0].trace.name, c.at(-1).y])")
    )
    assert ends["top-pick"] == 50_000 + result.summary.totals.profit
    assert set(ends) == {"luck alone", "favourite", "top-pick"}
    for fact in ("gayau backtest --strategy top-pick", str(result.source.last), f"gayau {version('gayau')}"):
        assert fact in tab.inner_text("#origin")


def test_a_page_without_bets_says_why(simulated, keep, opened):
    keep(simulated)
    result = api.backtest("ev", model="market", settings={"threshold": 5})
    assert result.no_bets in opened(result).inner_text(".verdict")


def test_a_ledger_of_100_000_bets_sorts_and_filters_one_page_at_a_time(simulated, keep, opened):
    keep(simulated)
    result = favourite(pools=["win", "quinella"])
    ledger = result.ledger.loc[result.ledger.index.repeat(60)].reset_index(drop=True)
    assert len(ledger) > 100_000
    tab = opened(replace(result, ledger=ledger))
    assert tab.locator("#ledger tbody tr").count() == 25

    sort(tab, "payout")
    sort(tab, "payout")
    assert column(tab, "payout")[0] == f"${ledger['payout'].max():,.2f}".removesuffix(".00")

    tab.fill("#ledger input", "QUINELLA 2022-10")
    tab.select_option("#ledger select", "won")
    left = ledger.query("pool == 'quinella' and '2022-10-01' <= date <= '2022-10-31' and payout > 0")
    status = f"{len(left):,} bets: {money(left['stake'].sum())} staked"
    assert tab.get_by_role("status").inner_text().startswith(status)
    assert set(column(tab, "pool")) == {"quinella"}

    for _ in range(3):
        tab.get_by_role("button", name="Next").click()
    assert column(tab, "payout")[0] == money(np.sort(left["payout"])[::-1][75])

    tab.fill("#ledger input", "no such horse")
    assert tab.get_by_role("status").inner_text() == "No bet matches."


def test_awkward_names_stay_text_in_tables_charts_and_the_ledger(awkward, awkward_names, opened):
    result, trap = favourite(by="jockey"), awkward_names[4]
    tab = opened(replace(result, run=replace(result.run, strategy=trap), warnings=(trap,)), command=trap)
    section = tab.locator("section", has=tab.get_by_role("heading", name="By jockey"))
    assert set(section.locator("td:first-child").all_text_contents()) == set(awkward_names)
    assert set(section.locator(".xtick").all_text_contents()) == set(awkward_names)
    assert trap in tab.locator(".legendtext").all_text_contents()
    for name in awkward_names:
        tab.fill("#ledger input", name)
        assert set(column(tab, "first pick")) == {name}
    assert tab.evaluate("window.hit") is None


def test_the_favourite_is_drawn_at_the_same_total_stake(simulated, keep):
    keep(simulated)
    result = favourite(pools=["win", "place", "trio"])
    curve, staked = scaled_favourite(result), result.summary.totals.staked
    assert curve["staked"].sum() == pytest.approx(staked)
    assert curve["total"].iloc[-1] == pytest.approx(staked * result.favourite.totals.roi)
