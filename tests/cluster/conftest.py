import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from clusters import COVERING, Cluster


@pytest.fixture(scope="session")
def clients_folder(tmp_path_factory):
    """The folder that is shut to every worker."""
    return tmp_path_factory.mktemp("clients")


@pytest.fixture
def tmp_path(clients_folder):
    """Put each test's project, home and temp folder where no worker can see them."""
    return Path(tempfile.mkdtemp(dir=clients_folder))


@pytest.fixture(scope="session")
def new_cluster(clients_folder, new_place, tmp_path_factory):
    """`with new_cluster() as cluster:` starts a real scheduler, which has no workers until they are added."""
    if sys.platform != "linux" or subprocess.run([*COVERING, clients_folder, "true"]).returncode:
        pytest.skip("needs a mount namespace, to keep the client's folders from the workers")
    with new_place():
        env_without_keys = dict(os.environ)
    return lambda: Cluster(tmp_path_factory.mktemp("cluster"), clients_folder, env_without_keys)
