import pytest
from hypothesis import settings
from support import geo_server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_real_geo(tmp_path_factory):
    """Whatever a test asks of GEO goes to an empty server on loopback, with no waits, in subprocesses too."""
    with geo_server.serve() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIOMARK_GEO_URL", server.url)
        patch.setenv("BIOMARK_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("BIOMARK_WAIT_FACTOR", "0")
        patch.setenv("NO_PROXY", "127.0.0.1")
        yield


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def geo(tmp_path, monkeypatch):
    from biomark.data import download

    monkeypatch.setattr(download, "PATIENCE", download.Patience(timeout=1.0))
    with geo_server.serve() as server:
        monkeypatch.setenv("BIOMARK_GEO_URL", server.url)
        monkeypatch.setenv("BIOMARK_CACHE", str(tmp_path / "cache"))
        yield server
