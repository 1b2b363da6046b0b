import os

import pytest
from driving import CHROMIUM, EXPLORER, Visit, chromium, serving

from small_runs import as_package


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        reason = "the browser tests need `chromium` on the PATH"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    with serving(EXPLORER, **as_package(tmp_path_factory.mktemp("site"), "own_stages")) as url:
        yield url


@pytest.fixture
def visit(browser):
    """Opens tabs, each as a new visitor, and fails if any had an error or went to another host."""
    visits = []

    def open_tab(url, **options):
        visits.append(Visit(browser, url, **options))
        return visits[-1]

    yield open_tab
    for each in visits:
        each.page.context.close()
    assert [fault for each in visits for fault in each.faults] == []
