import dataclasses
import inspect

import lxml.html
import pytest

from gayau import api
from gayau.support.notebook import Displayed


def test_every_result_of_the_api_is_displayed():
    functions = [getattr(api, name) for name in api.__all__]
    results = {each.__annotations__["return"] for each in functions if inspect.isfunction(each)}
    assert [
        each for each in results if dataclasses.is_dataclass(each) and not issubclass(each, Displayed)
    ] == []


def test_a_result_shows_its_verdict_and_a_little_of_each_table_and_text_stays_text(keep, simulated):
    keep(dataclasses.replace(simulated, starters=simulated.starters.assign(jockey="<b>Jockey A")))
    result = api.backtest("top-pick", model="market", by="jockey")
    page = lxml.html.fromstring(result._repr_html_())
    assert result.summary.verdict.sentence in page.text_content()
    assert {"summary.totals", f"ledger ({len(result.ledger):,} rows)"} <= set(page.xpath("//summary/text()"))
    assert "<b>Jockey A" in page.text_content()
    assert not page.xpath("//b")
    assert len(page.xpath("//tr")) < 100


@pytest.mark.slow
def test_results_without_their_own_repr_show_their_parts(keep, simulated):
    keep(simulated)
    for result, part in (
        (api.info(), "races"),
        (api.tables(), "runners"),
        (api.evaluate("market"), "scores"),
    ):
        assert part in lxml.html.fromstring(result._repr_html_()).text_content()
