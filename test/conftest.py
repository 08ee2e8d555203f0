"""Builds real OpenMP programs, runs them under the tool, and validates every trace they leave."""

import functools

import pytest

import audit
import harm
import harness
from browser import Browser
from scripted import player


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return harness.Builder(tmp_path_factory.mktemp("programs")).build


@pytest.fixture
def measure(tmp_path):
    return harness.Runner(tmp_path).measure


@pytest.fixture
def hosts(build):
    return harm.program(build, "hosts")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "results"


@pytest.fixture(params=harness.MODES.values(), ids=harness.MODES.keys())
def outputs(request):
    """Runs a test twice: with a recording that is replayed, and with live folding."""
    return request.param


@pytest.fixture
def scenario(build, measure, outputs):
    """Runs one scenario of a program in programs/numbers, and audits the results."""
    def run(source, name, **options):
        return audit.run_scenario(build(source), source, name, measure, outputs, **options)
    return run


@pytest.fixture(scope="session")
def scripted_runtime(tmp_path_factory):
    return player.compile_runtime(tmp_path_factory.mktemp("scripted"))


@pytest.fixture
def play(scripted_runtime, measure, tmp_path):
    """Plays a `scripted.script.Script` under the tool, with variables as for `measure`."""
    return functools.partial(player.play, scripted_runtime, measure, tmp_path / "script")


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def look(chromium):
    """Opens a run's report.html in a browser, which must have nothing to complain of."""
    def open_page(results, **options):
        chromium.open(results.folder / "report.html", **options)
        return chromium
    yield open_page
    assert chromium.complaints() == []
