import pytest

from support.collection import Farm
from support.harness import SHARED_CACHE, Project, warm_up
from support.pinned import site, tools_lock  # noqa: F401


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory):
    warm_up(tmp_path_factory.mktemp("warm") / "project")
    return SHARED_CACHE


@pytest.fixture
def project(tmp_path, warm_cache):
    return Project(tmp_path / "project", warm_cache)


@pytest.fixture
def cold_project(tmp_path):
    """One with an empty cache of its own."""
    return Project(tmp_path / "project", tmp_path / "cache")


@pytest.fixture
def farm(tmp_path, warm_cache, server):
    return Farm(tmp_path / "project", server)
