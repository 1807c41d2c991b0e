"""A real Dask scheduler and workers on loopback. A worker has its own home, and cannot see the client's folders."""

import glob
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import distributed
from support import eventually

DASK = [sys.executable, "-m", "dask"]
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# As another user's home would be, the client's folder is shut to the worker.
SHUT = 'mount -t tmpfs -o mode=0 none "$0" && exec setpriv --bounding-set=-dac_override,-dac_read_search "$@"'
COVERING = ["unshare", "--map-root-user", "--mount", "sh", "-c", SHUT]
WORKERS_KEY = "workers-key-0123456789"


class Cluster(ExitStack):
    def __init__(self, folder, shut_folder, env):
        super().__init__()
        self.folder, self._shut_folder, self._env = folder, shut_folder, env
        self.workers, self._environments = {}, {}
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", [*DASK, "scheduler", "--port", "0", "--scheduler-file", file], {})
        self.address = json.loads(eventually(lambda: file.exists() and file.read_text()))["address"]
        self.flag = ["--cluster", self.address]

    def client(self):
        return distributed.Client(self.address, set_as_default=False)

    def add(self, *names, threads=1, env=None):
        """Start workers, and wait until they have joined. Each has its name in $WORKER, and no key."""
        for name in names:
            command = [*DASK, "worker", self.address, "--name", name, "--nthreads", str(threads), "--no-nanny"]
            self.workers[name] = self._start(name, [*COVERING, self._shut_folder, *command], env or {})
        self._wait_for_workers()

    def remove(self, *names):
        """Kill workers, unless they are dead, and wait until the scheduler knows."""
        for name in names:
            self.workers[name].kill()
            self.workers.pop(name).wait()
        self._wait_for_workers()

    def set_variables(self, shared, **by_worker):
        """Give the workers these variables in place of those of the last call. A worker reads them for each command."""
        environments = {name: self._environments[name] | shared | by_worker.get(name, {}) for name in self.workers}

        def set_environment(dask_worker):
            os.environ.clear()
            os.environ.update(environments[dask_worker.name])

        with self.client() as client:
            client.run(set_environment)

    def files(self, pattern="dsh-bench-run-*"):
        """Find files in the workers' temp folders."""
        # Unlike `Path.glob`, this passes over a folder that is deleted meanwhile.
        return list(map(Path, glob.glob(f"{self.folder}/*/temp/{pattern}")))

    def begun(self):
        """Find the file `begun` in the workspace of each running trial."""
        return self.files("*/*/workspace/begun")

    def queues(self):
        with self.client() as client:
            return client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.extensions["queues"].queues))

    def logs(self):
        return "".join(log.read_text() for log in self.folder.glob("*/log"))

    def _wait_for_workers(self):
        with self.client() as client:
            eventually(lambda: time.sleep(0.05) or len(client.nthreads()) == len(self.workers))

    def _start(self, name, command, variables):
        home, temp = self.folder / name / "home", self.folder / name / "temp"
        for folder in (home, temp):
            folder.mkdir(parents=True)
        env = self._environments[name] = (
            self._env | {"HOME": str(home), "TMPDIR": str(temp), "WORKER": name} | variables
        )
        log = self.enter_context((self.folder / name / "log").open("w"))
        process = subprocess.Popen([*command, *ON_LOOPBACK], cwd=home, env=env, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process


def run(place, cluster, *flags):
    """Run the suite `demo` on the cluster, and return its scorecard."""
    return place.runs("run", "demo", *flags, *cluster.flag)[0].card


def judge_variables(judge):
    return {"JUDGE_BASE_URL": judge.url, "JUDGE_MODEL_NAME": "judge", "JUDGE_API_KEY": WORKERS_KEY}
