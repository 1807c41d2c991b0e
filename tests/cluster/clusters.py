"""A real Dask scheduler and workers on loopback. A worker has its own home, and cannot see the client's folders."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import distributed
import pytest
from support import eventually

DASK = [sys.executable, "-m", "dask"]
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# As another user's home would be, the client's folder is shut to the worker.
SHUT = 'mount -t tmpfs -o mode=0 none "$0" && exec setpriv --bounding-set=-dac_override,-dac_read_search "$@"'
COVERING = ["unshare", "--map-root-user", "--mount", "sh", "-c", SHUT]


class Cluster(ExitStack):
    def __init__(self, place, folder):
        super().__init__()
        self._place, self.folder, self.workers = place, folder, []
        if sys.platform != "linux" or subprocess.run([*COVERING, place.base, "true"]).returncode:
            pytest.skip("needs a mount namespace, to keep the client's folders from the workers")
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", [*DASK, "scheduler", "--port", "0", "--scheduler-file", file], {})
        self.address = json.loads(eventually(lambda: file.exists() and file.read_text()))["address"]
        self.flag = ["--cluster", self.address]

    def add(self, *environments, threads=1):
        """A worker for each, with those variables and no other key. Returns once they have joined."""
        for env in environments or [{}]:
            words = [*DASK, "worker", self.address, "--nthreads", str(threads), "--no-nanny"]
            self.workers.append(self._start(f"worker-{len(self.workers)}", [*COVERING, self._place.base, *words], env))
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(worker.poll() is None for worker in self.workers), timeout=60)

    def files(self, pattern="dsh-bench-run-*"):
        """In the workers' temp folders."""
        return list(self.folder.glob(f"worker-*/temp/{pattern}"))

    def _start(self, name, words, env):
        home, temp = self.folder / name / "home", self.folder / name / "temp"
        for folder in (home, temp):
            folder.mkdir(parents=True)
        inherited = {
            key: value for key, value in os.environ.items() if not key.startswith("JUDGE_") and "KEY" not in key
        }
        env = inherited | {"HOME": str(home), "TMPDIR": str(temp), "WORKER": name} | env
        log = self.enter_context((self.folder / name / "log").open("w"))
        process = subprocess.Popen([*words, *ON_LOOPBACK], cwd=home, env=env, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process
