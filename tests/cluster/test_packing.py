"""What reaches a worker and what is refused, with the client's side and the worker's joined in one process."""

import os
import pickle
import shutil
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import distributed
import pytest
from clusters import WORKERS_KEY, judge_variables
from plugins import everyday_home, plugin
from repositories import fixed_case, module
from support import RUBRIC

from dsh_bench import i18n
from dsh_bench.cluster import session
from dsh_bench.cluster.messages import Payload, refusal
from dsh_bench.cluster.packing import Packer
from dsh_bench.cluster.remote_project import RemoteProject, RemoteWorker
from dsh_bench.cluster.unpacking import Unpacker
from dsh_bench.errors import BenchError
from dsh_bench.runner.coordinator import Coordinator
from dsh_bench.runner.plans import conditions_for
from dsh_bench.targets.target import resolve_target
from dsh_bench.trial.project_copies import PackageNames
from dsh_bench.trial.spec import RunAgent, TrialSpec

CLIENTS_KEY = "clients-token-0123456789"


class Transfer(ExitStack):
    """Sends the suite `demo` to a worker that has none of the client's keys. `sent` is all that it was sent."""

    def __init__(self, place, target=None, variables=None):
        super().__init__()
        place.write("bench.yaml", {"targets": {"default": {"command": "true"} if target is None else target}})
        project = replace(place.project, cluster="tcp://127.0.0.1:9")
        self._client = self.enter_context(Coordinator(project))
        self._packer = Packer(self._client.worker)
        remote = RemoteProject.of(project, PackageNames.of(project.root), is_confined=True)
        self.sent = [self._packer.pack(remote, project.root)]
        env = {name: os.environ[name] for name in ("PATH", "DEEPSEEK_BASE_URL")} | (variables or {})
        self.worker = self.enter_context(RemoteWorker(replace(pickle.loads(self.sent[0]), env=env)))
        self._unpacker = Unpacker(self.worker, self._upload)

    def trial(self, case_id="one"):
        """Return a trial as the worker gets it."""
        project, suite = self._client.project, self._client.catalog.load("demo")
        snapshot = self._client.snapshot(resolve_target(project, "default"))
        conditions = conditions_for(project, suite, suite.cases, "default", snapshot)
        (case,) = (case for case in suite.cases if case.id == case_id)
        self.sent.append(packed := self._packer.pack(TrialSpec(case, conditions, RunAgent(case.solution)), case.source))
        return self.enter_context(self._unpacker.opened(packed))

    def times_sent(self, text):
        return sum(text.encode() in data for data in self.sent)

    def _upload(self, digests):
        for batch in self._packer.batches(digests):
            self.sent += batch
            self._unpacker.receive(batch)


@pytest.fixture(autouse=True)
def clients_key(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", CLIENTS_KEY)


def test_a_tree_arrives_whole_in_the_workers_scratch_folder(place):
    fixture = place.case(files={"fixture/deep/a.txt": "given"}) / "fixture"
    place.write(fixture / "run.sh", "true", 0o755)
    (fixture / "empty").mkdir()
    (fixture / "link").symlink_to("deep/a.txt")
    with Transfer(place) as transfer:
        root = transfer.trial().case.fixture.root
        assert root.is_relative_to(transfer.worker.scratch.path)
        assert ((root / "deep/a.txt").read_text(), os.readlink(root / "link")) == ("given", "deep/a.txt")
        assert ((root / "empty").is_dir(), (root / "run.sh").stat().st_mode & 0o777) == (True, 0o755)


def test_a_file_that_cases_share_is_sent_once_however_small_the_batches(place, monkeypatch):
    monkeypatch.setattr("dsh_bench.cluster.packing._BATCH_BYTES", 1)
    for name in "ab":
        place.case(name, files={"fixture/shared.txt": "in-both", "fixture/own.txt": f"only-in-{name}"})
    with Transfer(place) as transfer:
        transfer.trial("a")
        assert transfer.times_sent("only-in-b") == 0
        transfer.trial("b")
        transfer.trial("a")
        assert list(map(transfer.times_sent, ("in-both", "only-in-a", "only-in-b"))) == [1, 1, 1]


def test_a_case_from_history_arrives_checked_out_with_its_solution_to_play(place):
    fixed_case(place)
    with Transfer(place) as transfer:
        spec = transfer.trial()
        assert not spec.case.needs_checkout
        assert (spec.case.fixture.root / "a.py").read_text() == module(0)
        assert (spec.work.play.files.root / "a.py").read_text() == module(1)


def test_a_home_and_a_plugin_arrive_with_only_the_names_of_their_keys(place):
    place.case()
    home, counter = everyday_home(place), plugin(place, place.home / "counter", "// My own.", name="counter")
    place.write(home / ".env", "SEARCH_API_KEY=clients-search-key\n")
    target = {"home": str(home), "profile": "web", "plugins": [str(counter)]}
    with Transfer(place, target, {"DEEPSEEK_API_KEY": WORKERS_KEY}) as transfer:
        conditions = transfer.trial().conditions
        assert list(map(transfer.times_sent, ("Always be brief.", "// My own.", "clients-search-key"))) == [1, 1, 0]
        shutil.rmtree(home)
        with pytest.raises(BenchError, match="SEARCH_API_KEY: this variable is not set"):
            transfer.worker.context(conditions)


def test_a_variable_is_the_workers_own(place):
    place.case()
    with Transfer(place, {"command": "true", "env": {"T": "${MY_TOKEN}"}}, {"MY_TOKEN": WORKERS_KEY}) as transfer:
        context = transfer.worker.context(transfer.trial().conditions)
        assert (context.agent.stage.env["T"], transfer.times_sent(CLIENTS_KEY)) == (WORKERS_KEY, 0)


@pytest.mark.parametrize(
    ("target", "file", "named"),
    [
        ({"env": {"API_KEY": "typed-in-0123"}}, None, r"env\.API_KEY"),
        ({"readable": ["agent"]}, "agent/settings.json", r"agent/settings\.json"),
        ({}, "benchmarks/demo/one/fixture/a.txt", r"a\.txt"),
    ],
)
def test_what_holds_a_secret_is_not_sent(place, target, file, named):
    place.case()
    if file:
        place.write(file, {"token": CLIENTS_KEY})
    with Transfer(place, {"command": "true", **target}) as transfer:
        with pytest.raises(BenchError, match=f"{named}: it holds a secret"):
            transfer.trial()
        assert len(transfer.sent) == 1  # The project.


def test_a_worker_needs_its_own_copy_of_what_is_never_copied(place):
    place.case()
    venv = place.write("venv/pyvenv.cfg", "").parent
    with Transfer(place, {"command": "true", "readable": ["venv"]}) as transfer:
        conditions = transfer.trial().conditions
        shutil.rmtree(venv)
        with pytest.raises(BenchError, match=r"\./venv: it is used where it lies"):
            transfer.worker.context(conditions)


@pytest.mark.parametrize(
    ("difference", "cause"),
    [
        ({"JUDGE_API_KEY": ""}, "JUDGE_API_KEY: this variable is not set"),
        ({"JUDGE_MODEL_NAME": "other"}, "the worker has another judge, or none"),
    ],
)
def test_a_worker_needs_the_clients_judge_and_a_key_for_it(place, judge, difference, cause):
    place.case(assertions=[RUBRIC])
    with Transfer(place, variables=judge_variables(judge) | difference) as transfer:
        conditions = transfer.trial().conditions
        with pytest.raises(BenchError, match=cause):
            transfer.worker.context(conditions)


def test_a_worker_needs_landlock_if_the_first_workers_had_it(place, monkeypatch):
    place.case()
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    with Transfer(place) as transfer:
        conditions = transfer.trial().conditions
        with pytest.raises(BenchError, match="Landlock: it is not available here"):
            transfer.worker.context(conditions)


def test_the_clusters_tls_keys_are_hidden_from_the_agent(place):
    key = place.write(place.base / "tls/key.pem", "key")
    host = SimpleNamespace(security=distributed.Security(tls_worker_key=str(key)), local_directory=None)
    with Transfer(place) as transfer:
        assert key in transfer.worker.project.on_this_machine(session.dask_private_paths(host)).private_paths


def answer_of_other_software(monkeypatch, status):
    host = SimpleNamespace(address="tcp://ann", status=status)
    monkeypatch.setattr(distributed, "get_worker", lambda: host)
    return pickle.loads(session.run_trial(Payload("session", "dsh-bench 0.0", b"no pickle", b"no pickle"), "ticket"))


def test_other_software_is_refused_before_unpickling_shown_in_chinese_and_stored_in_english(monkeypatch):
    failure = answer_of_other_software(monkeypatch, distributed.Status.running)
    monkeypatch.setattr(i18n, "_Chosen", type("Chosen", (i18n._Chosen,), {}))
    i18n.set_language("zh")
    error = refusal(failure.problems)
    assert str(error).startswith("工作节点 tcp://ann")
    assert str(error).endswith("而客户端是 dsh-bench 0.0 (请在两边安装相同的版本，然后重新启动该工作节点)")
    assert error.reason.startswith("the worker tcp://ann")
    assert error.reason.endswith("the client has dsh-bench 0.0 (install the same on both, and start the worker again)")
    assert error.reason.worded() == str(error)


def test_a_worker_that_is_shutting_down_hands_its_trial_back(monkeypatch):
    with pytest.raises(distributed.Reschedule):
        answer_of_other_software(monkeypatch, distributed.Status.closing)
