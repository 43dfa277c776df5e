import pytest

import keepaway
from browsing import new_page, visit  # noqa: F401 (fixtures)
from helpers import command
from keepaway.backends.programs import has_server
from keepaway.reports import page


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("rcssserver") and not has_server():
            item.add_marker(pytest.mark.skip(reason="rcssserver is not on PATH or in $RCSSSERVER"))


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _without_figures(monkeypatch, request):
    """Drawing takes longer than most tests' own work."""
    if not request.node.get_closest_marker("figures"):
        monkeypatch.setattr(page, "save_figures", lambda *_: {})


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A 3v2 Q file."""
    out = tmp_path_factory.mktemp("source")
    return keepaway.train("3v2", backend="sim", hours=3, out=out).weights


@pytest.fixture(params=["sim", "mock", pytest.param("rcssserver", marks=pytest.mark.rcssserver)])
def backend(request):
    return request.param


@pytest.fixture
def refused(capsys):
    def check(cause, *arguments):
        assert command(*arguments) == 2
        error = capsys.readouterr().err
        assert error.count("\n") == 1
        assert cause in error

    return check
