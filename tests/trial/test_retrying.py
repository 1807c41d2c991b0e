"""How long a trial waits for an endpoint."""

from dsh_bench.agents.base import Fault, Outage
from dsh_bench.agents.retrying import RetryPolicy


def pauses(policy, fault):
    return [pause.seconds for pause in iter(lambda: policy.pause_after(fault), None)]


def test_an_outage_is_waited_for_ever_more_slowly_until_the_time_is_up():
    policy, down = RetryPolicy(200), Fault("503", "transient", Outage())
    assert pauses(policy, down) == [1, 4, 15, 30, 60, 60, 30]
    last = policy.giving_up(down)
    assert (last.scope, "after waiting 200 s" in last.reason) == ("run", True)


def test_a_retry_after_is_never_cut_short():
    assert pauses(RetryPolicy(200), Fault("429", "transient", Outage(90))) == [90, 90]


def test_an_outage_does_not_use_up_the_retries_of_a_crash():
    policy = RetryPolicy(5)
    assert pauses(policy, Fault("503", "transient", Outage())) == [1, 4]
    assert pauses(policy, Fault("crashed", "transient")) == [1, 4]
