"""Time one suite on a Dask cluster of one worker, and of four. The real runtime works, and its model only waits."""

import argparse
import os
import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from unittest import mock

import distributed
import speed_inputs as inputs
from speed_timing import BENCH, header, row, scratch, timed

from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.agents.scripted.wire import Reply, Request


@contextmanager
def cluster(workers: int, env: dict[str, str]) -> Iterator[str]:
    """The scheduler's address. Each worker is a process with one thread."""
    with (
        mock.patch.dict(os.environ, env),
        distributed.LocalCluster(
            host="127.0.0.1", n_workers=workers, threads_per_worker=1, dashboard_address=None
        ) as local,
    ):
        yield local.scheduler_address


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=16)
    parser.add_argument("--wait", type=float, default=60, help="the model's seconds for each case")
    options = parser.parse_args()

    def model(_request: Request) -> Reply:
        time.sleep(options.wait)
        return Reply("Done.")

    seconds = []
    with scratch() as root, closing(ScriptedServer()) as server:
        inputs.suite(root, random.Random(1), options.cases, [{"kind": "file-exists", "path": "file.txt"}])
        env = {"DEEPSEEK_BASE_URL": server.mount(model), "DEEPSEEK_API_KEY": "not-a-real-key"}
        timed([BENCH, "doctor"], root, env)  # The runtime unpacks its native modules once.
        for workers in (1, 4):
            with cluster(workers, env | {"HOME": str(root.parent / "home")}) as address:
                seconds.append(timed([BENCH, "run", "speed", "--cluster", address], root, env).seconds)
    header("One worker", "Four workers", "Times sooner")
    row(f"{seconds[0]:.0f} s", f"{seconds[1]:.0f} s", f"{seconds[0] / seconds[1]:.2f}")


if __name__ == "__main__":
    main()
