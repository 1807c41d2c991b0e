import pytest
from clusters import Cluster


@pytest.fixture
def cluster(place, tmp_path_factory):
    """A real scheduler. It has no workers until the test adds them."""
    with Cluster(place, tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster
