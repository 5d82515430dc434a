import shutil

import pytest

from gayau.cli.reports.html import write_page

_INNER_SCROLLS = """[...document.querySelectorAll(".table, .dt-layout-table")]
    .filter((box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight)
    .map((box) => box.innerText)"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's page on a phone. It must draw every chart, fit, log nothing and request nothing."""
    tab = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True)
    path, faults = tmp_path / "page.html", []
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on(
        "request",
        lambda request: (
            request.url.startswith((path.as_uri(), "data:", "about:")) or faults.append(request.url)
        ),
    )

    def opened(result, **options):
        write_page(result, path, **options)
        tab.goto(path.as_uri())
        assert tab.locator(".chart:has(.trace, .hm)").count() == tab.locator(".chart").count() > 0
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        assert tab.evaluate(_INNER_SCROLLS) == []
        return tab

    yield opened
    # On a laptop too, no column of the ledger may be cut off.
    tab.set_viewport_size({"width": 1400, "height": 800})
    for ledger in tab.locator(".dt-layout-table").all():
        assert ledger.evaluate("(box) => box.scrollWidth <= box.clientWidth")
    tab.close()
    assert not faults
