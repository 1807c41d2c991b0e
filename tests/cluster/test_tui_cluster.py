"""Following a run whose trials are on a cluster."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from tui_pilot import drive, screen_text, until

from dsh_bench.runner.request import RunRequest


@pytest.mark.slow
def test_a_workers_trial_is_followed_while_it_runs(place, cluster):
    place.case()
    go = cluster.folder / "gate/go"
    agent = place.agent(f"until [ -e {go} ]; do sleep 0.1; done; touch done.txt")
    go.parent.mkdir()
    place.write("bench.yaml", {"targets": {"default": {"command": agent, "writable": [str(go.parent)]}}})
    cluster.add()

    async def steps(pilot, app):
        await until(pilot, lambda: "RUNNING" in screen_text(app))
        assert cluster.files()
        go.touch()
        await until(pilot, lambda: not app.busy)
        assert "PASS" in screen_text(app)

    on_cluster = SimpleNamespace(project=replace(place.project, cluster=cluster.address))
    drive(on_cluster, steps, RunRequest(suites=["demo"]))
