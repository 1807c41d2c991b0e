"""Trials side by side."""

import threading


def test_jobs_run_side_by_side_and_their_durations_are_not_compared(place, server):
    together = threading.Barrier(3, timeout=60)
    url = server.mount(lambda request: [str(together.wait())])
    for name in "abc":
        place.case(name, [{"kind": "file-contains", "path": "done.txt", "value": name}])
    serial = "echo $BENCH_CASE_ID > done.txt"
    place.run(serial)
    meet = f"python3 -c \"import urllib.request as u; u.urlopen('{url}', b'{{}}')\" && {serial}"
    card = place.run(meet, jobs=3).card
    assert (card.summary.passed, card.setup.jobs) == (3, 3)
    assert "durationMs" not in [measure.name for measure in place.compare().measures]
