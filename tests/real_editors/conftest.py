import pytest

from tests.real_agents.conftest import only_loopback  # noqa: F401 (a fixture)
from tests.real_editors import vscode


@pytest.fixture(scope="session")
def browser():
    with vscode.chromium() as started:
        yield started


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A failed test leaves a picture of its window."""
    try:
        return (yield)
    except Exception as error:
        if window := item.funcargs.get("window"):
            picture = vscode.ROOT / ".tools" / f"{item.name}.png"
            window.page.screenshot(path=picture)
            error.add_note(f"The window is shown in {picture}")
        raise
