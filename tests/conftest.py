import pytest

from tests.browser import harness


@pytest.fixture(scope="module")
def browser():
    with harness.chromium() as found:
        yield found


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with harness.Server(tmp_path_factory.mktemp("server")) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def new_page(browser):
    """Each call gives a page in a clean browser, with no cookies."""
    contexts = []

    def new_page(**options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 1000}} | options))
        return contexts[-1].new_page()

    yield new_page
    for context in contexts:
        context.close()
