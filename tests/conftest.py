import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import quasireport as qr


def pytest_addoption(parser):
    parser.addoption("--reference-data", help="folder of public tables, NIST sets and answer keys")


@pytest.fixture(scope="session")
def reference_data(request):
    """The folder with tables/, nist/ and expected/, which cannot be redistributed."""
    folder = request.config.getoption("--reference-data")
    if folder is None:
        pytest.skip("needs --reference-data")
    return Path(request.config.invocation_params.dir, folder)


@pytest.fixture(scope="session")
def steam_contest():
    return qr.compete(qr.datasets.steam(), response="steam", transforms="paper")


@pytest.fixture
def plots():
    """Generated crop trials with a factor and weights. frozen/r_values.R made them."""
    return pd.read_csv(Path(__file__).parent / "frozen" / "plots.csv")


@pytest.fixture(scope="session")
def r_values():
    return json.loads((Path(__file__).parent / "frozen" / "r_values.json").read_text())


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. The test fails if the page logs anything, shows a dialog, or asks for anything."""
    trouble, opened = [], []

    def open_report(report, width=1200, **options):
        address = report.save(tmp_path / "report.html").as_uri()
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(str(what)))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or trouble.append(request.url))
        page.goto(address)
        opened.append(page)
        return page

    yield open_report
    for page in opened:
        page.close()
    assert trouble == []
